# The target `width` builds all that tests/bench/width.py needs.
add_executable(width_client EXCLUDE_FROM_ALL client.cpp)
target_link_libraries(width_client PRIVATE Roost::client)
roost_add_plugin(width_handler handler.cpp)
set_target_properties(width_handler PROPERTIES EXCLUDE_FROM_ALL ON)

add_custom_target(width)
add_dependencies(width roost width_client width_handler)
if(TARGET bench)
  add_dependencies(bench width)
endif()
