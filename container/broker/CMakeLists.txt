find_package(Boost 1.81 REQUIRED)
roost_module(broker PUBLIC roost_wire PRIVATE roost_selector Boost::headers)
# Its files share heavy headers and call each other on every message: one unit compiles and runs faster.
set_target_properties(roost_broker PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(roost_broker PRIVATE XXH_INLINE_ALL)
