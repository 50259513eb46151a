// Random work for one run of a node, from its start to its crash, done to the node and to the model alike.
#pragma once

#include "simulation/model.hpp"
#include "simulation/simulation.hpp"

namespace roost::simulation {

/// The model after each transaction. A restart must find one of them, and none before the last that was confirmed.
struct History {
  std::vector<Model> models{1};
  std::size_t confirmed = 0;
  std::set<std::pair<std::string, int>> delivered;  // from a backlog, in any run
  int lastNumber = 0;
  std::set<Timestamp> alarms;  // no two messages share one, so the model knows which rings first
};

class Workload {
 public:
  Workload(Node& node, History& history, Dice& dice, Coverage& coverage);

  /// Does one operation.
  void act();

  /// Turns the node at `now`, after ringing each alarm up to then at its own moment.
  void turn(Timestamp now);

  /// Takes note of confirmations and deliveries.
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

  /// A message's next move by the clock. It may be in several subscriptions.
  struct Alarm {
    Timestamp time = never;
    int number = 0;
    bool expires = false;
    std::vector<std::string> backlogs;
  };

  void record(broker::Ticket ticket);
  Letter newLetter();
  Duration untilFreeMoment(Timestamp from);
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
  void replay(const std::string& origin, std::uint64_t oneIn);
  bool hasRoomForDeadLetter();
  bool isInFlight(const std::string& backlog, int number) const;
  Alarm nextAlarm() const;
  bool ring(const Alarm& alarm);

  Node& node_;
  History& history_;
  Dice& dice_;
  Coverage& coverage_;
  Model model_;
  std::deque<std::pair<broker::Ticket, std::size_t>> unconfirmed_;  // with the index of the model that each made
  std::uint64_t sendsInTen_;
  std::unique_ptr<broker::Client> client_;
  std::unique_ptr<broker::Client> handler_;
  std::map<std::string, Reader> readers_;
};

}  // namespace roost::simulation
