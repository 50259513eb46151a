find_package(Boost 1.81 REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_library(ROOST_SYSTEMD systemd REQUIRED)

roost_module(server
  PUBLIC roost_platform
  PRIVATE roost_admin roost_config roost_deployment roost_protocols roost_providers roost_runtime roost_store
          Boost::headers OpenSSL::SSL ${ROOST_SYSTEMD})
set_source_files_properties(server.cpp PROPERTIES COMPILE_DEFINITIONS ROOST_VERSION="${PROJECT_VERSION}")

# g++ warns that TSan ignores Asio's fences. That can only add reports, and Asio's own locks order what is posted.
if(ROOST_SANITIZE MATCHES thread)
  target_compile_options(roost_server PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endif()
