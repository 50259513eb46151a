find_package(Boost 1.81 REQUIRED COMPONENTS url)
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
roost_module(client PUBLIC roost_sdk
             PRIVATE roost_openwire roost_posix roost_wire Boost::url OpenSSL::SSL Threads::Threads
                     tomlplusplus::tomlplusplus)
