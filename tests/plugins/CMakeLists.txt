# test_plugin(name source [definitions...]) builds name.so as part of the target test_plugins.
add_custom_target(test_plugins)
function(test_plugin name source)
  roost_add_plugin(${name} ${source})
  target_compile_definitions(${name} PRIVATE ${ARGN})
  add_dependencies(test_plugins ${name})
endfunction()

test_plugin(relay relay.cpp RELAY_PREFIX="")
test_plugin(relay_v2 relay.cpp RELAY_PREFIX="v2:")
