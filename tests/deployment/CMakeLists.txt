# Two versions of a private dependency, and a plugin with and without it.
foreach(version IN ITEMS one two)
  add_library(flavour_${version} SHARED flavour.c)
  target_compile_definitions(flavour_${version} PRIVATE FLAVOUR="${version}")
  set_target_properties(flavour_${version} PROPERTIES OUTPUT_NAME flavour LIBRARY_OUTPUT_DIRECTORY ${version})
endforeach()

roost_add_plugin(tagging tagging.cpp)
roost_add_plugin(flavoured flavoured.cpp)
target_link_libraries(flavoured PRIVATE flavour_one)
set_target_properties(flavoured PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/flavoured.libs)

add_library(dying_rename MODULE dying_rename.c)

roost_test(deployment roost_deployment)
add_dependencies(deployment_test tagging flavoured flavour_two)
target_compile_definitions(deployment_test PRIVATE PLUGIN="$<TARGET_FILE:tagging>"
                                                   DEPENDENCY="$<TARGET_FILE:flavour_one>")
