roost_add_plugin(saga saga.cpp)
