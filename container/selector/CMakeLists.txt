find_package(pegtl 3.2 REQUIRED)
roost_module(selector PUBLIC roost_sdk PRIVATE taocpp::pegtl)
