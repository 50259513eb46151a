roost_module(protocols PUBLIC roost_broker PRIVATE roost_openwire roost_json)
