// Prints greetings on the session's own thread, while the main thread waits for Enter.
//   listening_receiver URL
#include <roost/client.hpp>

#include <iostream>

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("usage: listening_receiver URL");
  roost::client::Connection connection(arguments[1]);
  connection.setErrorListener([](const roost::client::Error& error) { std::cerr << error.what() << '\n'; });
  auto session = connection.createSession();
  auto consumer = session.createConsumer(roost::queue("greetings"));

  consumer.setListener([](const roost::Message& message) { std::cout << message.text() << std::endl; });
  std::cin.get();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
