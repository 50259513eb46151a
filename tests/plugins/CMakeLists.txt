# test_plugin(name source [definitions...]) builds name.so as part of the target test_plugins.
add_custom_target(test_plugins)
function(test_plugin name source)
  roost_add_plugin(${name} ${source})
  target_compile_definitions(${name} PRIVATE ${ARGN})
  add_dependencies(test_plugins ${name})
endfunction()

test_plugin(relay relay.cpp RELAY_PREFIX="")
test_plugin(relay_v2 relay.cpp RELAY_PREFIX="v2:")

# Unoptimized, so that each fault happens as it is written. Without debug information in any build, so that a stack
# trace has the symbol table's qualified names.
test_plugin(scripted scripted.cpp)
target_compile_options(scripted PRIVATE -O0 -g0 -Wno-infinite-recursion)
if(NOT ROOST_SANITIZE MATCHES thread)
  test_plugin(scripted_asan scripted.cpp)
  target_compile_options(scripted_asan PRIVATE -O0 -g1 -Wno-infinite-recursion -fsanitize=address)
  target_link_options(scripted_asan PRIVATE -fsanitize=address)
endif()

foreach(fault IN ITEMS no_entry no_handler future_abi missing_symbol crashes_on_load)
  string(TOUPPER ${fault} definition)
  test_plugin(broken_${fault} broken.c ${definition})
endforeach()
