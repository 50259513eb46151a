// Asks the handler in quotes.cpp for a price and waits for its reply.
//   quote_client URL SYMBOL
#include <roost/client.hpp>

#include <iostream>

int main(int count, char** arguments) try {
  if (count != 3) throw std::invalid_argument("usage: quote_client URL SYMBOL");
  roost::client::Connection connection(arguments[1]);
  auto session = connection.createSession();

  const auto reply = session.request(roost::queue("quotes"), roost::textMessage(arguments[2]));
  std::cout << arguments[2] << " costs " << reply.map().get<int>("cents").value() << " cents\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
