# Looks for what the compiled libraries link. None is required here: a plugin needs none of them, and CMake names the
# missing one to a target that does.
find_package(Threads QUIET)
find_package(ZLIB QUIET)
find_package(OpenSSL QUIET)
find_package(Boost 1.81 CONFIG QUIET OPTIONAL_COMPONENTS json url)
find_package(tomlplusplus CONFIG QUIET)
find_package(pegtl 3.2 CONFIG QUIET)
include(${CMAKE_CURRENT_LIST_DIR}/RoostSoci.cmake)
