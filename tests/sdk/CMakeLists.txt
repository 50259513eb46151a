set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/plugins) # where the end-to-end tests look

add_library(abi_1_counter MODULE abi_1/counter.c)
set_target_properties(abi_1_counter PROPERTIES PREFIX "")

roost_add_plugin(crashing_ledger plugins/crashing_ledger.cpp)
target_link_libraries(crashing_ledger PRIVATE Roost::sql)

roost_test(sdk Roost::testing Roost::sql roost_host)
set(loaded abi_1_counter saga balance router)
add_dependencies(sdk_test ${loaded})
foreach(plugin IN LISTS loaded)
  string(TOUPPER ${plugin} macro)
  target_compile_definitions(sdk_test PRIVATE ${macro}_SO="$<TARGET_FILE:${plugin}>")
endforeach()
