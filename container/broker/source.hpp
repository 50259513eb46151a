// A feed's cursor in one backlog, with the entries that have become ready again behind it.
#pragma once

#include "broker/feed.hpp"

#include <bit>

namespace roost::broker {

class Feed::Source : public Cursor {
 public:
  Source(Feed& feed, bool applySelector) : selects(applySelector), feed_(feed), index_(feed.core_.index) {}

  struct Choice {
    Slot slot = noSlot;
    bool behind = false;
    Slot hidden = noSlot;  // an entry that was passed over because it is not synced yet
  };

  /// The entry to examine next: the oldest of the highest priority.
  [[gnu::always_inline]] Choice choose() {
    Choice choice;
    std::uint64_t best = UINT64_MAX;
    for (unsigned lists = unvisited & ~(1U << delayedList); lists != 0;) {
      const int list = static_cast<int>(std::bit_width(lists)) - 1;
      lists ^= 1U << list;
      const Entry& entry = index_[next[list]];
      if (!index_.isVisible(entry)) {
        choice.hidden = next[list];
      } else if (rank(entry) < best) {
        best = rank(entry);
        choice.slot = next[list];
      }
    }
    while (!behind_.empty() && index_.find(behind_.top().entry) == nullptr) behind_.pop();
    if (!behind_.empty() && behind_.top().rank < best) return {behind_.top().entry.slot, true, choice.hidden};
    return choice;
  }

  void pass(const Choice& choice) {
    if (choice.behind) return behind_.pop();
    const Entry& entry = index_[choice.slot];
    moveTo(entry.priority, entry.next);
    if (entry.next == noSlot) return;
    const Entry& following = index_[entry.next];
    index_.prefetch(following.next);
    feed_.core_.ledger.storage().prefetchBody(following.body);
  }

  void activate() {
    if (!std::exchange(active, true)) feed_.active_.push_back(this);
    feed_.wake();
  }

  bool belongsTo(const Feed& feed) const { return &feed == &feed_; }

  const bool selects;
  bool active = false;
  bool hidden = false;

 private:
  struct Behind {
    std::uint64_t rank;
    EntryRef entry;
    bool operator<(const Behind& other) const { return rank > other.rank; }
  };

  // Groups made from a property are unknown when a message arrives, so only the order sent keeps them in order.
  std::uint64_t rank(const Entry& entry) const {
    return feed_.groupBy_.empty() ? std::uint64_t(highestPriority - entry.priority) << 60 | entry.order : entry.order;
  }

  void onMore() override { activate(); }

  void onChanged(Slot slot) override {
    feed_.unblock(slot);
    const Entry& entry = index_[slot];
    const Slot ahead = next[entry.priority];
    if (entry.state != Entry::State::Ready) return;
    if (ahead == noSlot || entry.order < index_[ahead].order) behind_.push({rank(entry), index_.refer(slot)});
    activate();
  }

  void onGone() override {
    std::erase(feed_.active_, this);
    std::erase(feed_.hidden_, this);
    auto& sources = feed_.sources_;
    sources.erase(std::ranges::find(sources, this, &std::unique_ptr<Source>::get));
  }

  Feed& feed_;
  Index& index_;
  std::priority_queue<Behind> behind_;
};

}  // namespace roost::broker
