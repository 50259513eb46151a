// Every entry of every backlog, and the alarms that delay, retry and expire them. Each change of an entry goes through
// here, which keeps the lists, cursors, counts and the store in step.
#pragma once

#include "broker/backlog.hpp"

#include <functional>

namespace roost::broker {

class Index {
 public:
  struct Times {
    std::int64_t dueMs = 0;
    std::int64_t expiresMs = 0;
  };

  /// What the index keeps of a message besides its body.
  struct Summary {
    Summary(const roost_message& message, Timestamp now);
    std::uint64_t group;
    Times times;
    std::uint8_t priority;
    bool persistent;
    bool closesGroup;
  };

  explicit Index(Ledger& ledger) : ledger_(ledger) {}

  Entry& operator[](Slot slot) { return entries_[slot]; }
  std::size_t size() const { return entries_.size(); }
  Backlog& backlogOf(const Entry& entry) { return *ledger_.records()[entry.backlog].backlog; }
  EntryRef refer(Slot slot) { return {slot, static_cast<std::uint32_t>(entries_[slot].order)}; }
  Entry* find(EntryRef ref) {
    Entry& entry = entries_[ref.slot];
    return entry.state != Entry::State::Free && static_cast<std::uint32_t>(entry.order) == ref.order ? &entry : nullptr;
  }

  void prefetch(Slot slot) const {
    if (slot == noSlot) return;
    __builtin_prefetch(&entries_[slot].order);
    __builtin_prefetch(&entries_[slot].flags);  // it may lie across two cache lines
  }

  bool isVisible(const Entry& entry) const { return !entry.has(Entry::AwaitsSync) || ledger_.isSynced(entry.order); }
  bool hasExpired(Slot slot, Timestamp now) const {
    return entries_[slot].has(Entry::HasTimes) && isPast(times_.at(slot).expiresMs, now);
  }

  /// The message as a selector or a browser sees it; valid as long as Storage::readBody's result.
  roost_message read(const Entry& entry);

  /// Stores one body with an entry in each of `backlogs`, and returns the last entry. Follow with `publish`.
  Slot add(std::string_view envelope, const Summary& summary, std::span<Backlog* const> backlogs);

  /// Ends the open transaction. What it added is hidden until it is synced, and with `behindAll` until all before it
  /// is.
  Ticket publish(bool behindAll = false);

  void remove(Slot slot);
  void setState(Entry& entry, Backlog& backlog, Entry::State state);
  void save(Slot slot);

  /// Makes a delivered entry ready again, now or at `retryAt`. The caller saves it if it must.
  void giveBack(Slot slot, Timestamp now, std::optional<Timestamp> retryAt);

  /// Tells the backlog's cursors that an entry changed state behind them.
  void announce(Slot slot, Backlog& backlog);

  /// Handles one alarm that is due, if there is one, and returns whether there was.
  bool ringAlarm(Timestamp now, const std::function<void(Slot)>& expire);
  std::optional<Timestamp> nextAlarm() const;

  /// Called when an entry of a handler's timers is removed.
  std::function<void(Slot)> onTimerRemoved;

  /// Grows whenever an entry is removed.
  std::uint64_t removals() const { return removals_; }

  // Recovery and compaction.
  Slab<Entry, 12>& entries() { return entries_; }
  Place restore(Slot slot, const SavedEntry& saved, Place place);
  Place forget(Slot slot);
  void linkRestored(Slot slot, Backlog& backlog);

 private:
  struct Alarm {
    std::int64_t atMs;
    Sequence order;
    Slot slot;
    auto operator<=>(const Alarm&) const = default;
  };

  static bool isPast(std::int64_t atMs, Timestamp now) { return atMs != 0 && atMs <= now.time_since_epoch().count(); }
  void link(Slot slot, Backlog& backlog);
  void keepGroupOrder(Entry& entry, Backlog& backlog);
  void unlink(Slot slot, Backlog& backlog);
  void setTimes(Slot slot, Times times);
  void addAlarms(Slot slot, const Times& times);
  void addAlarm(std::int64_t atMs, Slot slot);
  void dropStaleAlarms();
  void becomeDue(Slot slot, Times times);

  Ledger& ledger_;
  Slab<Entry, 12> entries_;
  Table<Slot, Times> times_;   // of the entries that have any
  std::vector<Alarm> alarms_;  // a heap, earliest first; one that no longer matches its entry is passed over
  std::vector<Slot> unpublished_;
  std::uint64_t removals_ = 0;
};

}  // namespace roost::broker
