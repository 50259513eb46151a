roost_module(simulation PUBLIC roost_store)
roost_test(simulation roost_simulation)
get_target_property(sources roost_simulation SOURCES)
list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
set_target_properties(roost_simulation PROPERTIES SOURCES "${sources}")

# simulate [COUNT [FIRST_SEED]]
add_executable(simulate main.cpp)
target_link_libraries(simulate PRIVATE roost_simulation)
