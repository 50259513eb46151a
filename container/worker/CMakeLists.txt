find_package(Boost 1.81 REQUIRED)

# Debian ships libbacktrace in libgcc-N-dev, among that compiler's own headers, so its one header is copied out.
file(GLOB gcc_folders /usr/lib/gcc/${CMAKE_LIBRARY_ARCHITECTURE}/*)
find_library(ROOST_BACKTRACE backtrace HINTS ${gcc_folders} REQUIRED)
find_file(ROOST_BACKTRACE_HEADER backtrace.h HINTS ${gcc_folders} PATH_SUFFIXES include REQUIRED)
configure_file(${ROOST_BACKTRACE_HEADER} backtrace/backtrace.h COPYONLY)

roost_module(worker PRIVATE roost_ipc roost_host Boost::headers ${ROOST_BACKTRACE} ${CMAKE_DL_LIBS})
target_include_directories(roost_worker SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/backtrace)
