# roost_add_plugin(name sources...) builds <name>.so in the current build folder, ready to copy into deploy/.
# Shared libraries that it links are also looked for in <name>.libs/ beside it.
function(roost_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE Roost::sdk)
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX ".so" BUILD_RPATH "$ORIGIN/${name}.libs"
                                           INSTALL_RPATH "$ORIGIN/${name}.libs")
endfunction()
