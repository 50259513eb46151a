roost_module(runtime PUBLIC roost_platform)
