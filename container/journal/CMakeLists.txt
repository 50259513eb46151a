roost_module(journal PUBLIC roost_platform)
