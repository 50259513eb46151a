find_package(Boost 1.81 REQUIRED COMPONENTS json url)
find_package(CLI11 REQUIRED)

# Each NAME_commands.cpp defines NAMECommands(); the table calls them all.
file(GLOB groups CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_commands.cpp)
list(TRANSFORM groups REPLACE "_commands\\.cpp$" "Commands")
list(JOIN groups "(), " groups)
configure_file(command_table.cpp.in command_table.cpp @ONLY)

set(includes ${PROJECT_BINARY_DIR}/modules/cli)
file(MAKE_DIRECTORY ${includes})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${includes}/cli SYMBOLIC)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(roost ${sources} ${CMAKE_CURRENT_BINARY_DIR}/command_table.cpp)
target_include_directories(roost PRIVATE ${includes})
target_link_libraries(roost PRIVATE roost_config roost_deployment roost_platform roost_protocols roost_providers
                                    roost_runtime roost_selector roost_server roost_wire roost_worker
                                    Boost::json Boost::url CLI11::CLI11)
# Optimizing CLI11 triples its compile time and gains nothing.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS ROOST_VERSION="${PROJECT_VERSION}")

file(GLOB extensions CONFIGURE_DEPENDS *.cmake)
foreach(extension IN LISTS extensions)
  include(${extension})
endforeach()

install(TARGETS roost COMPONENT service)
