# The peer that tests/bench/providers.py compares with on RabbitMQ. That script builds it.
find_package(Threads REQUIRED)
add_executable(bench_amqp_peer EXCLUDE_FROM_ALL amqp_peer.cpp)
target_link_libraries(bench_amqp_peer PRIVATE ${ROOST_RABBITMQ} Threads::Threads)
