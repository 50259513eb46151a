// The real broker, store and journal on a given disk, with the writer's work done by hand so that a seed decides it.
#pragma once

#include "broker/broker.hpp"
#include "store/engine.hpp"

#include <deque>

namespace roost::simulation {

/// Small, so that a few hundred operations go through many segments and compactions.
inline constexpr std::size_t chunkBytes = 16 << 10;

/// Puts something between the broker and the store, to plant a bug.
using StorageWrapper = std::function<std::unique_ptr<broker::Storage>(store::Engine&)>;

struct Node : broker::ClientEvents {
  /// Recovers.
  Node(platform::Disk& disk, const store::Limits& limits, Timestamp now, const StorageWrapper& wrap = {},
       std::size_t chunk = chunkBytes);

  /// One turn of the server's loop. Returns whether it has more to do at once.
  bool turn();

  /// Turns and writes until nothing is left to do. Throws if that never comes.
  void settle();

  std::unique_ptr<broker::Client> connect(broker::ClientOptions options) {
    return broker.connect(std::move(options), *this);
  }

  store::Engine engine;
  std::unique_ptr<broker::Storage> wrapper;
  broker::Broker broker;
};

/// A message's number decides its whole body, so any damage to one shows.
struct Letter {
  int number = 0;
  std::size_t size = 16;
  bool persistent = true;
  int priority = defaultPriority;
  std::string group;
  std::string dedupId;
  std::optional<Duration> timerDelay;
  Duration delay{};
  Duration timeToLive{};

  std::string envelope(const Destination& destination, Timestamp now) const;
};

/// Throws unless the body is as Letter made it.
int numberOf(const roost_message& message);

/// Keeps deliveries until they are dealt with.
struct Inbox : broker::Receiver {
  struct Item {
    broker::DeliveryTag tag;
    int number;
    bool timer;
    bool redelivered;
    std::string group;
  };

  void onDelivery(const broker::Delivery& delivery) override;

  std::deque<Item> items;
};

/// Shows `visit` a queue's messages, or those of the subscriptions to a topic, oldest first. Acts on those that it
/// chooses.
void walk(broker::Client& client, const Destination& destination, broker::Scan::Action action,
          const broker::Scan::Visitor& visit);

/// The numbers in a queue, oldest first.
std::vector<int> browse(broker::Client& client, const std::string& queueName);

}  // namespace roost::simulation
