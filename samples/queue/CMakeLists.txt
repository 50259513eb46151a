foreach(program IN ITEMS queue_sender blocking_receiver listening_receiver)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE Roost::client)
endforeach()
