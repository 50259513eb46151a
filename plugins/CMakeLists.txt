find_package(CURL REQUIRED)

roost_add_plugin(router router/router.cpp)

roost_add_plugin(webhook webhook/webhook.cpp webhook/http_poster.cpp)
target_link_libraries(webhook PRIVATE roost_json CURL::libcurl)

roost_add_plugin(archive archive/archive.cpp archive/line_file.cpp)
target_link_libraries(archive PRIVATE roost_json)

install(TARGETS router webhook archive LIBRARY DESTINATION lib/roost/plugins COMPONENT service)
