// Takes both halves of one transfer in one transaction. If anything fails first, both stay in the queue.
//   transfer_receiver names.toml
#include <roost/client.hpp>

#include <iostream>

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("usage: transfer_receiver names.toml");
  const roost::client::Directory directory(arguments[1]);

  auto connection = directory.connectionFactory("bank").createConnection();
  auto session = connection.createSession(roost::client::SessionMode::Transacted);
  auto consumer = session.createConsumer(directory.destination("postings"));
  for (int half = 0; half < 2; ++half) {
    const roost::client::ReceivedMessage message = consumer.receive().value();
    const roost::MapView posting = message.map();
    std::cout << posting.get<std::string>("account").value() << ' ' << posting.get<long>("cents").value() << std::endl;
  }
  session.commit();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
