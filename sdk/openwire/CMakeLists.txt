find_package(ZLIB REQUIRED)
roost_module(openwire PUBLIC roost_sdk PRIVATE roost_wire ZLIB::ZLIB)
