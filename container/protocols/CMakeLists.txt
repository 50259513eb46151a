roost_module(protocols PUBLIC roost_broker)
