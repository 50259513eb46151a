// What the broker holds at one moment, for status and metrics. Counters start at zero with the process.
#pragma once

#include <roost/message.hpp>

#include <optional>
#include <string>
#include <vector>

namespace roost::broker {

struct BacklogReport {
  std::uint64_t depth = 0;  // every message not yet consumed, the next three included
  std::uint64_t inFlight = 0;
  std::uint64_t delayed = 0;
  std::uint64_t retrying = 0;
  std::uint64_t bytes = 0;
  std::uint64_t maxBytes = 0;  // 0 for no limit
  std::uint64_t consumers = 0;
  std::optional<Timestamp> oldest;
  std::uint64_t enqueued = 0;
  std::uint64_t consumed = 0;
  std::uint64_t expired = 0;
  std::uint64_t deadLettered = 0;
  std::uint64_t duplicates = 0;
};

struct QueueReport {
  Destination destination;
  BacklogReport backlog;
};

struct SubscriptionReport {
  Destination topic;
  std::string clientId;  // empty for a handler's
  std::string name;      // empty for a client's non-durable one
  std::string selector;
  bool durable = false;
  BacklogReport backlog;
};

/// What a handler's name owns. It is orphaned when nothing is deployed under that name.
struct HandlerReport {
  std::string name;
  bool paused = false;
  bool subscribed = false;
  std::uint64_t stateGroups = 0;
  std::uint64_t stateBytes = 0;
  std::uint64_t timers = 0;
  /// Messages sent, for the first 64 destinations that are not temporary.
  std::vector<std::pair<Destination, std::uint64_t>> sent;
};

struct HeldBackReport {
  std::string client;
  std::string reason;
  Timestamp since;
};

struct UsageReport {
  std::string limit;  // its key under [limits]
  std::uint64_t used = 0;
  std::uint64_t allowed = 0;
};

struct Report {
  std::vector<QueueReport> queues;
  std::vector<SubscriptionReport> subscriptions;
  std::vector<HandlerReport> handlers;
  std::vector<HeldBackReport> heldBack;
  std::vector<UsageReport> usage;
  std::uint64_t clients = 0;
};

}  // namespace roost::broker
