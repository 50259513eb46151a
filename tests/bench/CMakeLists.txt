# The target `bench` builds all that run.py needs. The peers' programs need libnats-dev and libcaf-dev, so nothing here
# is in the default build.
find_package(Threads REQUIRED)
add_custom_target(bench)
add_dependencies(bench roost relay relay_v2 sql_inserter sql_bare_loop)

function(bench_program name)
  add_executable(bench_${name} EXCLUDE_FROM_ALL programs/${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE Threads::Threads ${ARGN})
  add_dependencies(bench bench_${name})
endfunction()

bench_program(client Roost::client)
bench_program(threads)
bench_program(nats nats)
bench_program(caf caf_core)
set_target_properties(bench_caf PROPERTIES CXX_STANDARD 17) # CAF 0.17 predates C++20

add_library(slow_sync MODULE EXCLUDE_FROM_ALL programs/slow_sync.c)
set_target_properties(slow_sync PROPERTIES PREFIX "")
add_dependencies(bench slow_sync)
