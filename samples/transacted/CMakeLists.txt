foreach(program IN ITEMS transfer_sender transfer_receiver)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE Roost::client)
endforeach()
