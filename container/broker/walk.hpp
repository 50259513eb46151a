// A pass over the messages that some backlogs held when it began, taking none: the basis of browsers and scans.
#pragma once

#include "broker/core.hpp"

namespace roost::broker {

class Walk {
 public:
  enum class Order {
    OfDelivery,
    OfArrival,
    OfArrivalWithDelayed,
  };

  enum class Status { Found, AwaitsSync, Ended };

  Walk(Core& core, std::span<Backlog* const> backlogs, Order order)
      : core_(core), cursors_(backlogs.size()), last_(core.ledger.sequence()), order_(order) {
    for (std::size_t at = 0; at < backlogs.size(); ++at) cursors_[at].attach(*backlogs[at]);
  }

  /// Finds the next entry, and stays on it until `pass`.
  Status find() {
    for (; !cursors_.empty(); cursors_.pop_front()) {
      const Cursor& cursor = cursors_.front();
      list_ = -1;
      for (int list = order_ == Order::OfArrivalWithDelayed ? delayedList : highestPriority; list >= 0; --list) {
        if ((cursor.unvisited >> list & 1) == 0) continue;
        const Sequence order = core_.index[cursor.next[list]].order;
        if (order > last_ || (list_ >= 0 && order > core_.index[slot()].order)) continue;
        list_ = list;
        if (order_ == Order::OfDelivery) break;
      }
      if (list_ >= 0) return core_.index.isVisible(core_.index[slot()]) ? Status::Found : Status::AwaitsSync;
    }
    return Status::Ended;
  }

  Slot slot() const { return cursors_.front().next[list_]; }
  void pass() { cursors_.front().moveTo(list_, core_.index[slot()].next); }

  /// After `find` has found one.
  Bookmark bookmark() const {
    const Cursor& cursor = cursors_.front();
    Bookmark mark{hashOf(*cursor.backlog), core_.index[slot()].order};
    for (int list = 0; list < delayedList; ++list) {
      const Slot near = cursor.next[list] != noSlot ? cursor.next[list] : cursor.backlog->lists[list].last;
      if (near != noSlot) mark.shortcuts.push_back(near);
    }
    return mark;
  }

  /// Moves as near to the bookmark as its shortcuts still lead, and never past it. Returns the slot of its backlog.
  Slot approach(const Bookmark& mark) {
    if (cursors_.empty()) return noSlot;
    while (!cursors_.empty() && hashOf(*cursors_.front().backlog) != mark.backlog) cursors_.pop_front();
    if (cursors_.empty()) {
      throw Refusal(Refusal::Cause::InvalidDestination, "the queue where the last page ended has gone; start again");
    }
    Cursor& cursor = cursors_.front();
    for (const Slot slot : mark.shortcuts) {
      if (slot >= core_.index.entries().end()) continue;
      const Entry& entry = core_.index[slot];
      const bool listed = entry.backlog == cursor.backlog->slot && entry.state != Entry::State::Delayed;
      if (listed && entry.previous != noSlot && core_.index[entry.previous].order < mark.order) {
        cursor.moveTo(entry.priority, slot);
      }
    }
    return cursor.backlog->slot;
  }

 private:
  static std::uint64_t hashOf(const Backlog& backlog) {
    return groupKey(backlog.destination.toString() + '\n' + backlog.clientId + '\n' + backlog.name);
  }

  Core& core_;
  std::deque<Cursor> cursors_;
  Sequence last_;
  Order order_;
  int list_ = -1;
};

}  // namespace roost::broker
