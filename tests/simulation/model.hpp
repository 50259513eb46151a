// What a broker should hold, as plain lists.
#pragma once

#include "simulation/node.hpp"

#include <map>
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
inline constexpr Timestamp never = Timestamp::max();

struct Held {
  int number = 0;
  std::uint32_t attempts = 0;
  bool persistent = true;
  std::string timerKey;   // cannot be read out of a broker, except by cancelling
  Timestamp due = never;  // while it is delayed; a broker shows only that it is
  Timestamp expiry = never;
  std::size_t confirmsModel = 0;  // delivering it shows that this model of the History is on disk

  bool isDelayed() const { return due != never; }

  /// When the clock alone next moves it.
  Timestamp alarm() const { return std::min(due, expiry); }

  bool operator==(const Held& other) const {
    return number == other.number && attempts == other.attempts && isDelayed() == other.isDelayed() &&
           expiry == other.expiry;
  }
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

  /// Moves a message to the end of another backlog, with fresh attempts and no expiry.
  Held& move(const std::string& from, int number, const std::string& to);

  /// A delayed message joins the end of its backlog; any other expires.
  void ringAlarm(const std::string& backlog, int number, std::size_t confirmsModel);

  std::string toString() const;
};

inline bool isSubscription(const std::string& backlog) { return backlog.starts_with('s'); }
std::string deadQueueOf(const std::string& backlog);
broker::ConsumerOptions consumerOptions(const std::string& backlog);

}  // namespace roost::simulation
