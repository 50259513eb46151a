add_library(roost_sdk INTERFACE)
add_library(Roost::sdk ALIAS roost_sdk)
target_compile_features(roost_sdk INTERFACE cxx_std_20)
target_include_directories(roost_sdk INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
include(cmake/RoostPlugin.cmake)

if(ROOST_BUILD_CONTAINER)
  roost_add_folders(.)
else()
  include(cmake/libraries_alone.cmake)
endif()

# Deferred, since Roost::testing is made of modules that are defined after this folder.
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL include sdk/cmake/package.cmake)
