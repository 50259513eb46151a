find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(OpenSSL REQUIRED)
roost_module(json PUBLIC roost_sdk PRIVATE roost_wire Boost::json OpenSSL::Crypto)
