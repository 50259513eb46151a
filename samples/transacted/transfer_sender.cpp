// Sends the two halves of a transfer as map messages in one transaction, so that both arrive or neither does.
// The broker and the queue are looked up by name.
//   transfer_sender names.toml FROM TO CENTS
#include <roost/client.hpp>

#include <iostream>

int main(int count, char** arguments) try {
  if (count != 5) throw std::invalid_argument("usage: transfer_sender names.toml FROM TO CENTS");
  const roost::client::Directory directory(arguments[1]);
  const std::int64_t cents = std::stoll(arguments[4]);

  auto connection = directory.connectionFactory("bank").createConnection();
  auto session = connection.createSession(roost::client::SessionMode::Transacted);
  auto producer = session.createProducer(directory.destination("postings"));
  producer.send(roost::mapMessage({{"account", arguments[2]}, {"cents", -cents}}));
  producer.send(roost::mapMessage({{"account", arguments[3]}, {"cents", cents}}));
  session.commit();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
