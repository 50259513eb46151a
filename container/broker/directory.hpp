// Owns every backlog, finds them by name, and says which ones a message goes to.
#pragma once

#include "broker/index.hpp"

#include <map>

namespace roost::broker {

class Directory {
 public:
  /// Hears of each new queue, so that a wildcard can take it in.
  class Watcher {
   public:
    virtual ~Watcher() = default;
    virtual bool wants(std::string_view queue) const = 0;
    virtual void onQueue(Backlog& queue) = 0;
  };

  Directory(Ledger& ledger, Index& index, const Limits& limits) : ledger_(ledger), index_(index), limits_(limits) {}

  /// Makes an empty backlog that no name leads to yet.
  Backlog& create(Backlog::Kind kind, Destination destination, bool durable, Slot slot = noSlot);

  /// Lets its name lead to a queue or subscription, or stops that.
  void enroll(Backlog& backlog);
  void withdraw(Backlog& backlog);

  /// Ends a backlog that has no consumer. Its messages go a few at a time, in `reap`.
  void discard(Backlog& backlog);
  bool hasDiscarded() const { return !discarded_.empty(); }
  void reap(std::size_t budget);

  /// Throws Refusal when there may be no more destinations.
  void checkRoom(std::size_t temporaries = 0) const;

  Backlog* findQueue(DestinationKind kind, std::string_view name) const {
    const auto& table = kind == DestinationKind::Queue ? queues_ : temporaryQueues_;
    const auto found = table.find(name);
    return found == table.end() ? nullptr : found->second;
  }

  /// Finds or makes an ordinary queue. Only a dead-letter queue is made `beyondLimit`.
  Backlog& queue(std::string_view name, bool beyondLimit = false);

  /// The existing ordinary queues that a pattern, or the one that a name, stands for.
  std::vector<Backlog*> queuesMatching(std::string_view pattern) const;

  Backlog* findSubscription(std::string_view clientId, std::string_view name) const;
  std::vector<Backlog*> durableSubscriptions() const;

  /// Appends the subscriptions to a topic, whatever their selectors.
  void subscriptionsTo(DestinationKind kind, std::string_view topic, std::vector<Backlog*>& found) const;

  /// The queues that get a copy of what is sent to a virtual topic.
  std::span<Backlog* const> virtualQueuesOf(std::string_view topic) const;

  void watch(Watcher& watcher) { watchers_.push_back(&watcher); }
  void unwatch(Watcher& watcher) { std::erase(watchers_, &watcher); }

  bool isWatched(std::string_view queue) const {
    return std::ranges::any_of(watchers_, [&](const Watcher* watcher) { return watcher->wants(queue); });
  }

  void applyLimits();

  /// Forgets the queues that have been empty and unused since the previous sweep.
  void sweepIdleQueues(Timestamp now);
  std::optional<Timestamp> nextSweep() const;

  /// In the order of their slots, so that a run can be replayed.
  const std::map<Slot, std::unique_ptr<Backlog>>& all() const { return backlogs_; }

 private:
  void applyLimit(Backlog& backlog) const;
  void destroy(Backlog& backlog);
  static bool isIdle(const Backlog& queue);

  Ledger& ledger_;
  Index& index_;
  const Limits& limits_;
  std::map<Slot, std::unique_ptr<Backlog>> backlogs_;
  TextTable<Backlog*> queues_;
  TextTable<Backlog*> temporaryQueues_;
  TextTable<std::vector<Backlog*>> byTopic_;  // subscriptions to one plain topic
  TextTable<std::vector<Backlog*>> byVirtualTopic_;
  std::vector<Backlog*> byPattern_;  // all other subscriptions
  std::map<std::pair<std::string, std::string>, Backlog*> durable_;
  std::vector<Backlog*> discarded_;
  std::vector<Watcher*> watchers_;
  Timestamp sweptAt_;
};

}  // namespace roost::broker
