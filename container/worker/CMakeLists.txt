find_package(Boost 1.81 REQUIRED)

# libbacktrace comes with g++, among headers that clang must not see, so its one header is copied out.
execute_process(COMMAND g++ -print-file-name=libbacktrace.a OUTPUT_VARIABLE backtrace OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET backtrace PARENT_PATH gcc_folder)
configure_file(${gcc_folder}/include/backtrace.h backtrace/backtrace.h COPYONLY)

roost_module(worker PRIVATE roost_ipc roost_host Boost::headers ${backtrace} ${CMAKE_DL_LIBS})
target_include_directories(roost_worker SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/backtrace)
