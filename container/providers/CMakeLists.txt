roost_module(providers PUBLIC roost_runtime roost_broker)
