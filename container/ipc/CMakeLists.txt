roost_module(ipc PUBLIC roost_platform)
