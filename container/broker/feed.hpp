// A feed shares messages out among consumers that ask for the same thing. It has a cursor in each backlog that they
// read, so its selector meets each message once, and a lane for each group in progress.
#pragma once

#include "broker/consumer.hpp"
#include "broker/core.hpp"

namespace roost::broker {

struct Lane {
  struct Returned {
    std::uint64_t stamp;
    EntryRef entry;
  };

  std::uint64_t key = 0;
  Subscriber* owner = nullptr;
  std::uint32_t outstanding = 0;
  bool listed = false;   // it is in a list of lanes to serve
  bool closing = false;  // its last message released the group
  Slot blockedOn = noSlot;

  /// Passed by the cursor but not yet delivered, in order; the first is at `parkedFrom`.
  std::vector<EntryRef> parked;
  std::size_t parkedFrom = 0;

  /// Given back. They rejoin `parked`, at its front, once nothing is outstanding.
  std::vector<Returned> returned;

  bool hasParked() const { return parkedFrom < parked.size(); }
};

class Feed : public Agenda::Task, private Directory::Watcher {
 public:
  Feed(Core& core, const ConsumerOptions& options, selector::Selector selector, bool forHandler);
  ~Feed() override;

  /// Reads a queue, or every queue that matches a wildcard, now and later.
  void addQueues(const Destination& member);

  /// Reads a subscription or a handler's timers, which the selector does not apply to.
  void addPrivate(Backlog& backlog) { addSource(backlog, false, true); }

  /// Lets later consumers with the same key join this feed.
  void share(std::string key, const std::shared_ptr<Feed>& self);

  void join(Subscriber& subscriber);
  void leave(Subscriber& subscriber);

  /// The subscriber may be able to take more.
  void offer(Subscriber& subscriber);
  void reportDrained(Subscriber& subscriber);

  /// A delivery in a lane has ended; `returned` if its entry is to be delivered again.
  void settle(Slot lane, std::optional<Lane::Returned> returned);

  bool isBusyWith(std::string_view group) const;

 private:
  class Source;
  enum class Step { Progress, Nothing, AwaitsSync };

  void run(std::size_t& budget) override;
  bool wants(std::string_view queue) const override;
  void onQueue(Backlog& queue) override { addSource(queue, true, false); }
  void addSource(Backlog& backlog, bool selects, bool keepsAlive);
  void makeExclusive(Subscriber* subscriber);
  bool canServe(const Subscriber& subscriber) const;

  Step step();
  Subscriber* nextWithRoom();
  Step takeFromSource(Subscriber& next);
  Step examine(Source& source, Slot slot, Subscriber& next);
  bool mayDeliver(const Entry& entry, Backlog& backlog);
  void deliver(Slot slot, Backlog& backlog, Subscriber& to, Slot lane);
  std::string_view groupOf(const roost_message& message);

  // lanes.cpp
  Slot obtainLane(std::uint64_t key);
  Step enterLane(Slot lane, Slot entry, Backlog& backlog, Subscriber& next);
  Step serveLane(std::deque<Slot>& list, Subscriber& to);
  bool laneAdmits(const Lane& lane, const Backlog& backlog, const Subscriber& to) const;
  bool orderedLaneIsBusy(const Subscriber& subscriber) const;
  void review(Slot lane);
  void unblock(Slot entry);
  void disown(Subscriber& subscriber);

  Core& core_;
  const selector::Selector selector_;
  const bool forHandler_;
  const bool ordered_;
  const std::string groupBy_;
  std::string sharedKey_;

  std::vector<std::string> patterns_;
  std::vector<std::unique_ptr<Source>> sources_;
  std::deque<Source*> active_;   // may have something
  std::vector<Source*> hidden_;  // have something that is not synced yet

  std::vector<Subscriber*> subscribers_;
  std::deque<Subscriber*> withRoom_;  // in turn; one that has filled up is dropped when it is met
  std::deque<Subscriber*> owed_;      // have lanes of their own to be served
  std::vector<Subscriber*> awaitingDrained_;
  Subscriber* exclusive_ = nullptr;
  bool mixedPriorities_ = false;

  Slab<Lane, 5> lanes_;
  Table<std::uint64_t, Slot> laneByKey_;
  Table<Slot, Slot> laneByBlocker_;
  std::deque<Slot> unownedLanes_;
  std::string groupText_;
};

}  // namespace roost::broker
