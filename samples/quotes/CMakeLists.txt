roost_add_plugin(quotes quotes.cpp)

add_executable(quote_client quote_client.cpp)
target_link_libraries(quote_client PRIVATE Roost::client)
