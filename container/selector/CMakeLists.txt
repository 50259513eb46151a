roost_module(selector PUBLIC roost_sdk)
