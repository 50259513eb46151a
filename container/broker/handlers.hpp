// What each handler's name owns: its groups' state and timers, its pause, and through the directory its subscription.
#pragma once

#include "broker/directory.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

#include <queue>

namespace roost::broker {

struct HandlerData {
  struct StoredValue {
    Slot record = noSlot;
    std::uint32_t size = 0;  // the value is the end of its record
  };

  struct Timer {
    Slot record = noSlot;
    Slot entry = noSlot;
  };

  struct Group {
    std::string name;
    std::map<std::string, StoredValue, std::less<>> state;
    std::map<std::string, Timer, std::less<>> timers;
    std::size_t bytes = 0;
    std::uint64_t version = 0;
    Timestamp changedAt;
    bool watched = false;  // it is in `ageing`
  };

  using Ageing = std::pair<Timestamp, Slot>;
  using Groups = Slab<Group, 4>;

  // The table holds slots and no names, so that it stays in the cache.
  struct NameHash : TextHash {
    explicit NameHash(const Groups* all) : groups(all) {}
    using TextHash::operator();
    std::size_t operator()(Slot slot) const { return (*this)((*groups)[slot].name); }
    const Groups* groups;
  };
  struct NameEquality {
    using is_transparent = void;
    bool operator()(Slot left, Slot right) const { return left == right; }
    bool operator()(std::string_view name, Slot slot) const { return (*groups)[slot].name == name; }
    const Groups* groups;
  };

  Backlog* timers = nullptr;  // its record also holds the handler's name and pause
  Groups groups;
  boost::unordered_flat_set<Slot, NameHash, NameEquality> groupByName{0, NameHash{&groups}, NameEquality{&groups}};
  std::uint64_t stateGroups = 0;
  std::uint64_t stateBytes = 0;
  std::optional<Duration> stateTtl;
  std::priority_queue<Ageing, std::vector<Ageing>, std::greater<>> ageing;
  std::uint32_t clients = 0;
  Subscriber* consumer = nullptr;
  Destination boundTo;
  std::vector<std::pair<Destination, std::uint64_t>> sent;

  const Group* findGroup(std::string_view name) const {
    const auto found = groupByName.find(name);
    return found == groupByName.end() ? nullptr : &groups[*found];
  }
};

class Handlers {
 public:
  /// Whether a delivery of that group is outstanding with that handler.
  using Busy = std::function<bool(const HandlerData&, std::string_view group)>;

  Handlers(Ledger& ledger, Index& index, Directory& directory, const Limits& limits);

  HandlerData* find(std::string_view name) const;
  HandlerData& obtain(std::string_view name);

  /// Hands what `from` owns to `to`, unless `to` owns something or `from` is bound.
  void rename(std::string_view from, std::string_view to);

  bool ownsSomething(const HandlerData& handler) const;
  void dropIfUnused(HandlerData& handler);
  void forget(HandlerData& handler);
  void setStateTtl(HandlerData& handler, std::optional<Duration> ttl);

  /// Throws Refusal for changes that are malformed or make a group's state too large. Returns by how much they grow it.
  std::size_t check(const HandlerData& handler, std::string_view group, std::span<const GroupChange> changes) const;
  void apply(HandlerData& handler, std::string_view group, std::span<const GroupChange> changes, Timestamp now);
  void readState(const HandlerData& handler, std::string_view group, std::string& map) const;
  std::size_t stateBytes() const { return stateBytes_; }

  /// Clears up to `budget` groups whose state has outlived its time. Returns whether more have.
  bool expireState(Timestamp now, std::size_t budget, const Busy& busy);
  std::optional<Timestamp> nextStateExpiry() const;

  const std::map<std::string, std::unique_ptr<HandlerData>, std::less<>>& all() const { return handlers_; }

  HandlerData& adopt(Backlog& timers);

  /// Returns false if what the record belongs to is missing.
  bool restore(Slot slot, RecordReader& record);

 private:
  using Group = HandlerData::Group;

  static Slot obtainGroup(HandlerData& handler, std::string_view name);
  static void tidyGroup(HandlerData& handler, Slot slot);
  void account(HandlerData& handler, Group& group, std::size_t removed, std::size_t added);
  void set(HandlerData& handler, Group& group, std::string_view key, std::string_view value, Timestamp now);
  void erase(HandlerData& handler, Group& group, std::string_view key);
  void clear(HandlerData& handler, Group& group);
  void schedule(HandlerData& handler, Group& group, std::string_view key, std::string_view envelope, Timestamp now);
  void cancel(Group& group, std::string_view key);
  void timerRemoved(Slot entry);

  Ledger& ledger_;
  Index& index_;
  Directory& directory_;
  const Limits& limits_;
  std::map<std::string, std::unique_ptr<HandlerData>, std::less<>> handlers_;
  Table<Slot, HandlerData*> bySlot_;
  std::vector<HandlerData*> withStateTtl_;
  Table<Slot, Slot> timerRecordByEntry_;
  std::size_t stateBytes_ = 0;
  std::uint64_t version_ = 0;
  std::string scratch_;
};

}  // namespace roost::broker
