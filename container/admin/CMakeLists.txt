find_package(Boost 1.81 REQUIRED COMPONENTS json url)
find_library(ROOST_SODIUM sodium REQUIRED)
# Its CMake package insists on the HTTP server and client of the parts that are not used here.
find_library(ROOST_PROMETHEUS prometheus-cpp-core REQUIRED)

roost_module(admin
  PUBLIC roost_broker roost_platform
  PRIVATE roost_runtime roost_deployment roost_store roost_json Boost::json Boost::url ${ROOST_SODIUM} ${ROOST_PROMETHEUS})
set_source_files_properties(status_json.cpp metrics.cpp PROPERTIES COMPILE_DEFINITIONS ROOST_VERSION="${PROJECT_VERSION}")

file(GLOB assets CONFIGURE_DEPENDS console/*)
add_custom_command(OUTPUT assets.cpp DEPENDS ${assets} embed.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/console -DOUTPUT=assets.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)
target_sources(roost_admin PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
