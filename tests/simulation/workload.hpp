// Random work for one run of a node, from its start to its crash, done to the node and to the model alike.
#pragma once

#include "simulation/model.hpp"

namespace roost::simulation {

/// The model after each transaction. A restart must find one of them, and none before the last that was confirmed.
struct History {
  std::vector<Model> models{1};
  std::size_t confirmed = 0;
  std::set<std::pair<std::string, int>> delivered;  // from a backlog, in any run
  int lastNumber = 0;
  std::uint64_t refusals = 0;
};

class Workload {
 public:
  Workload(Node& node, History& history, Dice& dice);

  /// Does one operation.
  void act();

  /// Takes note of confirmations and deliveries. Call it after each turn of the node.
  void listen();

  /// Closes the consumers at no cost in attempts.
  void disconnect();
  void purgeEverything();

 private:
  struct Reader {
    Inbox inbox;
    std::size_t noted = 0;
    std::unique_ptr<broker::Consumer> consumer;
  };
  struct Draft;

  void record(broker::Ticket ticket);
  Letter newLetter();
  void addSend(Draft& draft);
  void addGroupChange(Draft& draft, const std::string& group);
  bool commit(broker::Client& client, Draft& draft);
  void send();
  void toggleConsumer();
  void close(const std::string& backlog);
  void handleDelivery();
  bool complete(const std::string& backlog, Reader& reader, const Inbox::Item& item);
  bool fail(const std::string& backlog, Reader& reader, const Inbox::Item& item);
  void unsubscribe(const std::string& name);
  void purge(const std::string& queueName, std::uint64_t oneIn);

  Node& node_;
  History& history_;
  Dice& dice_;
  Model model_;
  std::deque<std::pair<broker::Ticket, std::size_t>> unconfirmed_;  // with the index of the model that each made
  std::map<int, std::size_t> sentAt_;
  std::uint64_t sendsInTen_;
  std::unique_ptr<broker::Client> client_;
  std::unique_ptr<broker::Client> handler_;
  std::map<std::string, Reader> readers_;
};

}  // namespace roost::simulation
