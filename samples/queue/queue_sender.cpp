// Sends greetings that expire if nobody takes them within a minute.
//   queue_sender URL NAME...
#include <roost/client.hpp>

#include <iostream>

int main(int count, char** arguments) try {
  if (count < 3) throw std::invalid_argument("usage: queue_sender URL NAME...");
  roost::client::Connection connection(arguments[1]);
  auto session = connection.createSession();
  auto producer = session.createProducer(roost::queue("greetings"), {.timeToLive = std::chrono::minutes(1)});

  for (const char* name : std::span(arguments + 2, arguments + count)) {
    producer.send(roost::textMessage(std::string("Hello, ") + name));
    std::cout << "sent " << producer.lastMessageId() << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
