# find_package(Roost) gives roost_add_plugin() and these targets:
#   Roost::sdk      <roost/roost.hpp>, header-only
#   Roost::client   <roost/client.hpp>
#   Roost::testing  <roost/testing.hpp>
#   Roost::sql      <roost/sql.hpp>
include(${CMAKE_CURRENT_LIST_DIR}/RoostDependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/RoostTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/RoostPlugin.cmake)
