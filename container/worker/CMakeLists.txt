roost_module(worker PUBLIC roost_sdk)
