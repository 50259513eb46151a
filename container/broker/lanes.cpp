// A feed's lanes: how the messages of one group, or of an ordered handler, stay in order without holding up the rest.
#include "broker/feed.hpp"
#include "broker/subscriber.hpp"

namespace roost::broker {
namespace {

/// A client's groups stay with it while idle, up to this many in one feed.
constexpr std::size_t maxIdleLanes = 65'536;

void dropFirstParked(Lane& lane) {
  if (++lane.parkedFrom * 2 < lane.parked.size()) return;
  lane.parked.erase(lane.parked.begin(), lane.parked.begin() + std::ptrdiff_t(std::exchange(lane.parkedFrom, 0)));
}

}  // namespace

Slot Feed::obtainLane(std::uint64_t key) {
  const auto [found, isNew] = laneByKey_.try_emplace(key, noSlot);
  if (isNew) lanes_[found->second = lanes_.allocate()].key = key;
  return found->second;
}

// A timer waits for the calls before it, because one of them may cancel it.
bool Feed::laneAdmits(const Lane& lane, const Backlog& backlog, const Subscriber& to) const {
  if (!lane.returned.empty() || !to.hasRoom()) return false;
  if (lane.outstanding == 0) return true;
  return lane.owner == &to && lane.outstanding < to.laneWindow && backlog.kind != Backlog::Kind::Timers;
}

bool Feed::orderedLaneIsBusy(const Subscriber& subscriber) const {
  if (laneByKey_.empty()) return false;
  const Lane& lane = lanes_[laneByKey_.begin()->second];
  return lane.hasParked() || !lane.returned.empty() || lane.outstanding >= subscriber.laneWindow;
}

Feed::Step Feed::enterLane(Slot slot, Slot entrySlot, Backlog& backlog, Subscriber& next) {
  Lane& lane = lanes_[slot];
  const Entry& entry = core_.index[entrySlot];
  Subscriber& to = exclusive_ != nullptr ? *exclusive_ : lane.owner != nullptr ? *lane.owner : next;
  if (entry.state == Entry::State::Ready && !lane.hasParked() && laneAdmits(lane, backlog, to)) {
    if (mayDeliver(entry, backlog)) {
      deliver(entrySlot, backlog, to, slot);
      return Step::Progress;
    }
    review(slot);
    return Step::AwaitsSync;
  }
  const bool wasEmpty = !lane.hasParked();
  lane.parked.push_back(core_.index.refer(entrySlot));
  if (wasEmpty) review(slot);
  return Step::Progress;
}

Feed::Step Feed::serveLane(std::deque<Slot>& list, Subscriber& to) {
  const Slot slot = list.front();
  Lane& lane = lanes_[slot];
  bool worthAnotherTurn = true;
  if (lane.hasParked() && (exclusive_ == nullptr || exclusive_ == &to)) {
    const EntryRef first = lane.parked[lane.parkedFrom];
    const Entry* entry = core_.index.find(first);
    if (entry != nullptr && entry->state == Entry::State::Retrying) {
      lane.blockedOn = first.slot;
      laneByBlocker_[first.slot] = slot;
    } else if (entry == nullptr || entry->state != Entry::State::Ready ||
               core_.index.hasExpired(first.slot, core_.now)) {
      dropFirstParked(lane);
      return Step::Progress;
    } else if (Backlog& backlog = core_.index.backlogOf(*entry); laneAdmits(lane, backlog, to)) {
      if (!mayDeliver(*entry, backlog)) return Step::AwaitsSync;
      dropFirstParked(lane);
      const bool wasOwned = lane.owner == &to;
      deliver(first.slot, backlog, to, slot);
      if (wasOwned && list.size() == 1 && &list == &to.lanes) return Step::Progress;
    } else {
      worthAnotherTurn = false;  // until one of its deliveries is settled
    }
  } else if (lane.hasParked()) {
    // An exclusive consumer has come; the group is its own once the previous owner has finished.
    worthAnotherTurn = lane.outstanding == 0;
    if (worthAnotherTurn) lane.owner = nullptr;
  }
  list.pop_front();
  lane.listed = false;
  if (worthAnotherTurn) review(slot);
  return Step::Progress;
}

void Feed::settle(Slot slot, std::optional<Lane::Returned> returned) {
  Lane& lane = lanes_[slot];
  if (returned) lane.returned.push_back(*returned);
  if (--lane.outstanding == 0 && !lane.returned.empty()) {
    std::ranges::sort(lane.returned, {}, &Lane::Returned::stamp);
    const std::size_t count = lane.returned.size();
    if (lane.parkedFrom < count) {
      const std::size_t missing = count - std::exchange(lane.parkedFrom, count);
      lane.parked.insert(lane.parked.begin(), missing, {});
    }
    lane.parkedFrom -= count;
    std::ranges::transform(lane.returned, lane.parked.begin() + std::ptrdiff_t(lane.parkedFrom),
                           &Lane::Returned::entry);
    lane.returned.clear();
    lane.closing = false;
    if (lane.blockedOn != noSlot) laneByBlocker_.erase(std::exchange(lane.blockedOn, noSlot));
  }
  review(slot);
}

// Lists a lane that has something to deliver, and ends one that has nothing left.
void Feed::review(Slot slot) {
  Lane& lane = lanes_[slot];
  if (lane.listed || lane.blockedOn != noSlot || !lane.returned.empty()) return;
  if (lane.closing && lane.outstanding == 0) lane.owner = nullptr;
  if (lane.hasParked()) {
    lane.listed = true;
    if (lane.owner == nullptr) {
      unownedLanes_.push_back(slot);
      wake();
    } else {
      lane.owner->lanes.push_back(slot);
      offer(*lane.owner);
    }
  } else if (lane.outstanding == 0 && (forHandler_ || lane.owner == nullptr || lanes_.size() > maxIdleLanes)) {
    laneByKey_.erase(lane.key);
    lanes_.release(slot);
  }
}

void Feed::unblock(Slot entry) {
  const auto found = laneByBlocker_.find(entry);
  if (found == laneByBlocker_.end()) return;
  const Slot slot = found->second;
  laneByBlocker_.erase(found);
  lanes_[slot].blockedOn = noSlot;
  review(slot);
}

void Feed::disown(Subscriber& subscriber) {
  for (const Slot slot : std::exchange(subscriber.lanes, {})) lanes_[slot].listed = false;
  for (Slot slot = 0; slot < lanes_.end(); ++slot) {
    if (lanes_[slot].owner != &subscriber) continue;
    lanes_[slot].owner = nullptr;
    review(slot);
  }
}

bool Feed::isBusyWith(std::string_view group) const {
  const auto found = laneByKey_.find(ordered_ ? 1 : groupKey(group));
  return found != laneByKey_.end() && lanes_[found->second].outstanding != 0;
}

}  // namespace roost::broker
