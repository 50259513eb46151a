// What a broker should hold, as plain lists, and the same read out of a real one.
#pragma once

#include "simulation/faulty_disk.hpp"
#include "simulation/node.hpp"

#include <set>

namespace roost::simulation {

// The names in play. The handler takes from `workQueue`; subscriptions are to `topicName`.
inline const std::string handlerName = "h";
inline const std::string workQueue = "work";
inline const std::string topicName = "t";
inline const std::string clientId = "c";
inline const std::string dedupQueue = "a";
inline const std::string timersBacklog = "timers";
inline constexpr int dedupIdCount = 6;

struct Held {
  int number = 0;
  std::uint32_t attempts = 0;
  bool persistent = true;
  std::string timerKey;  // cannot be read out of a broker, except by cancelling

  bool operator==(const Held& other) const { return number == other.number && attempts == other.attempts; }
};

struct Model {
  std::map<std::string, std::vector<Held>> backlogs;  // by the name of the queue or subscription
  std::set<std::string> subscriptions;
  std::map<std::string, int> state;  // by "group/key"
  std::set<std::string> dedupIds;
  bool paused = false;

  bool operator==(const Model&) const = default;

  /// What a restart leaves.
  Model durablePart() const;

  /// Throws if it is not there.
  Held& find(const std::string& backlog, int number);
  Held take(const std::string& backlog, int number);

  std::string toString() const;
};

struct Observation {
  Model model;
  std::set<std::pair<std::string, int>> redelivered;
};

broker::ConsumerOptions consumerOptions(const std::string& backlog);

/// Recovers a copy of what is synced on `disk`, and empties it to see what it holds.
Observation observe(const FaultyDisk& disk, Timestamp now);

}  // namespace roost::simulation
