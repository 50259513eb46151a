// Publishes one weather report to whoever subscribes.
//   weather_publisher URL CITY REPORT
#include <roost/client.hpp>

#include <iostream>

int main(int count, char** arguments) try {
  if (count != 4) throw std::invalid_argument("usage: weather_publisher URL CITY REPORT");
  roost::client::Connection connection(arguments[1]);
  auto session = connection.createSession();
  auto producer = session.createProducer(roost::topic("weather"));
  producer.send(roost::textMessage(arguments[3]).property("city", arguments[2]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
