foreach(program IN ITEMS weather_publisher weather_subscriber)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE Roost::client)
endforeach()
