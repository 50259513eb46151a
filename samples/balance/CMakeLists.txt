roost_add_plugin(balance balance.cpp)
