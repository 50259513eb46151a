roost_add_plugin(sql_inserter inserter.cpp)
target_link_libraries(sql_inserter PRIVATE Roost::sql)

add_executable(sql_bare_loop bare_loop.cpp)
target_link_libraries(sql_bare_loop PRIVATE Roost::sql)
