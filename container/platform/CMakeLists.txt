find_package(fmt REQUIRED GLOBAL)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED GLOBAL)
roost_module(platform PUBLIC roost_sdk fmt::fmt Threads::Threads PRIVATE spdlog::spdlog)
