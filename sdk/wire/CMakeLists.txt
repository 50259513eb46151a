roost_module(wire PUBLIC roost_sdk)
