roost_module(posix PUBLIC roost_sdk)
