// What the broker remembers for a while in order to recognise a repeat: dedup ids, and producers' sequence numbers.
#pragma once

#include "broker/hashing.hpp"
#include "broker/ledger.hpp"

#include <deque>

namespace roost::broker {

class RecentIds {
 public:
  /// A 128-bit hash, so that an id costs the same whatever its length.
  using Key = std::pair<std::int64_t, std::int64_t>;
  static Key keyOf(std::string_view id, std::uint64_t scope = 0);

  RecentIds(Ledger& ledger, RecordKind kind) : ledger_(ledger), kind_(kind) {}

  std::size_t size() const { return items_.size(); }

  /// The number remembered with a key, unless that was `window` ago or more.
  std::optional<std::int64_t> find(const Key& key, Timestamp now, Duration window) const;
  void remember(const Key& key, std::int64_t number, Timestamp now);

  /// Forgets up to `budget` that have left the window, in the open transaction. Returns whether more have.
  bool forgetOld(Timestamp now, Duration window, std::size_t budget);
  std::optional<Timestamp> nextToForget(Duration window) const;

  void restore(Slot slot, RecordReader& record);
  void finishRestore();

 private:
  struct Item {
    Slot slot = noSlot;
    std::int64_t number = 0;
    Timestamp at;
  };

  Ledger& ledger_;
  RecordKind kind_;
  Table<Key, Item> items_;
  std::deque<std::pair<Timestamp, Key>> byAge_;  // each key once; one that was renewed is requeued when it comes up
};

}  // namespace roost::broker
