# Defines Roost::soci if SOCI and its two backends are there. Debian's SOCI comes with no CMake package.
find_package(PostgreSQL QUIET)
find_package(SQLite3 QUIET)
find_path(ROOST_SOCI_INCLUDE soci/soci.h)
find_library(ROOST_SOCI_CORE soci_core)
find_library(ROOST_SOCI_SQLITE soci_sqlite3)
find_library(ROOST_SOCI_POSTGRESQL soci_postgresql)
mark_as_advanced(ROOST_SOCI_INCLUDE ROOST_SOCI_CORE ROOST_SOCI_SQLITE ROOST_SOCI_POSTGRESQL)

if(NOT TARGET Roost::soci AND PostgreSQL_FOUND AND SQLite3_FOUND AND ROOST_SOCI_INCLUDE AND ROOST_SOCI_CORE
   AND ROOST_SOCI_SQLITE AND ROOST_SOCI_POSTGRESQL)
  add_library(Roost::soci INTERFACE IMPORTED GLOBAL)
  target_include_directories(Roost::soci INTERFACE ${ROOST_SOCI_INCLUDE} ${PostgreSQL_INCLUDE_DIRS}
                                                   ${SQLite3_INCLUDE_DIRS})
  target_link_libraries(Roost::soci INTERFACE ${ROOST_SOCI_SQLITE} ${ROOST_SOCI_POSTGRESQL} ${ROOST_SOCI_CORE}
                                              ${PostgreSQL_LIBRARIES} ${SQLite3_LIBRARIES})
endif()
