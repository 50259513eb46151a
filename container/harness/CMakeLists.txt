roost_module(harness PUBLIC roost_sdk PRIVATE roost_broker roost_host ${CMAKE_DL_LIBS})
set_target_properties(roost_harness PROPERTIES EXPORT_NAME testing)
add_library(Roost::testing ALIAS roost_harness)
