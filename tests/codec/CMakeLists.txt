find_package(ZLIB REQUIRED)
roost_test(codec roost_openwire roost_json roost_wire ZLIB::ZLIB)
