// Waits for a greeting, then prints greetings until none has come for a second.
//   blocking_receiver URL
#include <roost/client.hpp>

#include <iostream>

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("usage: blocking_receiver URL");
  roost::client::Connection connection(arguments[1]);
  auto session = connection.createSession();
  auto consumer = session.createConsumer(roost::queue("greetings"));

  for (auto message = consumer.receive(); message; message = consumer.receive(std::chrono::seconds(1))) {
    std::cout << message->text() << std::endl;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
