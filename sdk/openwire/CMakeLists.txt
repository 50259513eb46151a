find_package(ZLIB REQUIRED)
roost_module(openwire PUBLIC roost_sdk PRIVATE roost_wire ZLIB::ZLIB)
# Its files call each other for every field of a message: one unit compiles and runs faster.
set_target_properties(roost_openwire PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
