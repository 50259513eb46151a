find_package(tomlplusplus REQUIRED)
roost_module(config PUBLIC roost_broker PRIVATE roost_wire roost_platform tomlplusplus::tomlplusplus)
