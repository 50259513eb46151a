# These cases need a broker, so tests/e2e/test_client.py runs them, against Roost and against ActiveMQ.
add_executable(client_cases cases.cpp)
target_compile_options(client_cases PRIVATE -O0)
target_link_libraries(client_cases PRIVATE roost_client GTest::gtest_main)

roost_test(client roost_client)
