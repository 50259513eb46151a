include(${CMAKE_CURRENT_SOURCE_DIR}/../cmake/RoostSoci.cmake)
if(NOT TARGET Roost::soci)
  message(FATAL_ERROR "Roost::sql needs SOCI with its SQLite and PostgreSQL backends (Debian: libsoci-dev)")
endif()
roost_module(sql PUBLIC roost_sdk Roost::soci)
add_library(Roost::sql ALIAS roost_sql)

# SOCI does not export the type information that this check needs.
if(ROOST_SANITIZE MATCHES undefined)
  target_compile_options(roost_sql PUBLIC $<BUILD_INTERFACE:-fno-sanitize=vptr>)
endif()
