// Prints weather reports until Enter. With a name the subscription is durable: what is published while this program
// is not running waits for its next start.
//   weather_subscriber URL [NAME]
#include <roost/client.hpp>

#include <iostream>

int main(int count, char** arguments) try {
  if (count != 2 && count != 3) throw std::invalid_argument("usage: weather_subscriber URL [NAME]");
  const std::string name = count == 3 ? arguments[2] : "";
  const roost::Destination weather = roost::topic("weather");

  roost::client::Connection connection(arguments[1], {.clientId = name});
  auto session = connection.createSession();
  auto subscriber =
      name.empty() ? session.createConsumer(weather) : session.createDurableSubscriber(weather, "reports");
  std::cout << "subscribed" << std::endl;

  subscriber.setListener([](const roost::Message& report) {
    std::cout << report.property<std::string>("city").value_or("?") << ": " << report.text() << std::endl;
  });
  std::cin.get();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
