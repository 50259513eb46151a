// A backlog holds the messages of one queue, one subscription or one handler's timers: a list of entries for each
// priority, oldest first. An entry stays in its list until it is consumed, and consumers walk the lists with cursors.
#pragma once

#include "broker/hashing.hpp"
#include "broker/ledger.hpp"
#include "broker/report.hpp"
#include "selector/selector.hpp"

#include <array>

namespace roost::broker {

class Subscriber;

struct Entry {
  enum class State : std::uint8_t {
    Free,
    Ready,
    InFlight,
    Retrying,
    Delayed,
    Condemned  // waits for the room to be dead-lettered
  };

  enum Flag : std::uint8_t {
    // Stored:
    Seen = 1,
    ClosesGroup = 2,
    SavedDelayed = 4,
    // In memory only:
    AwaitsSync = 16,  // hidden until its order is synced
    HasTimes = 32,
    Saved = 64,
    MissedExpiry = 128  // that alarm rang while it was in flight
  };
  static constexpr std::uint8_t storedFlags = Seen | ClosesGroup | SavedDelayed;

  Sequence order = 0;
  std::uint64_t group = 0;
  BodyId body{};
  Slot next = noSlot;
  Slot previous = noSlot;
  Slot backlog = noSlot;
  Place place = Place::Nowhere;
  std::uint16_t attempts = 0;
  std::uint8_t priority : 4 = 0;
  State state : 4 = State::Free;
  std::uint8_t flags = 0;

  bool has(Flag flag) const { return (flags & flag) != 0; }
  std::uint32_t deliveryCount() const { return 1U + std::max<std::uint32_t>(attempts, has(Seen) ? 1 : 0); }
};
static_assert(sizeof(Entry) == 40, "a waiting message's memory is this and its body's slot");

/// Names an entry that may be gone by the time it is used; see Index::find.
struct EntryRef {
  Slot slot = noSlot;
  std::uint32_t order = 0;
};

inline constexpr int delayedList = highestPriority + 1;
inline constexpr int listCount = delayedList + 1;

/// A position in each list of a backlog. The index keeps it valid as entries come and go.
class Cursor {
 public:
  Cursor() = default;
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  virtual ~Cursor() { detach(); }

  void attach(Backlog& to);
  void detach();

  void moveTo(int list, Slot slot) {
    next[list] = slot;
    unvisited = slot == noSlot ? unvisited & ~(1U << list) : unvisited | 1U << list;
  }

  /// An entry was added where this cursor had reached the end.
  virtual void onMore() {}
  /// An entry became ready again, or stopped retrying in another way.
  virtual void onChanged(Slot /*slot*/) {}
  /// The backlog is going away, and this cursor has been detached. It may be destroyed here.
  virtual void onGone() {}

  Backlog* backlog = nullptr;
  std::array<Slot, listCount> next{};  // the first entry not yet visited
  unsigned unvisited = 0;              // a bit for each list that has one
  bool keepsAlive = true;              // false for a wildcard's, which lets an idle queue be forgotten
};

/// Entries up to `written` may have been delivered, as far as the disk knows; after a crash they count as seen.
struct SeenMark {
  Sequence written = 0;
  Sequence synced = 0;
  Sequence renewAt = 0;
  Sequence step = 0;
  Sequence beforeCrash = 0;
  Ticket ticket = Ticket::None;
  Timestamp writtenAt;
};

struct Backlog {
  /// Stored.
  enum class Kind : std::int8_t { Queue = 1, Subscription, Timers, Discarded };

  struct List {
    Slot first = noSlot;
    Slot last = noSlot;
  };

  /// A group's messages keep their order because none is listed above the lowest priority among those before it.
  struct GroupFloor {
    std::uint32_t entries = 0;
    std::uint8_t priority = highestPriority;
  };

  Kind kind = Kind::Queue;
  bool durable = true;
  Slot slot = noSlot;  // of its record
  Destination destination;

  std::array<List, listCount> lists;
  Table<std::uint64_t, GroupFloor> floors;
  bool hasFloors = false;     // from the first time that a grouped message could overtake another
  unsigned groupedLists = 0;  // until then, a bit for each list that may hold one
  std::vector<Cursor*> cursors;
  std::size_t firstWoken = 0;  // rotates, so that competing consumers take turns
  std::uint32_t feeds = 0;
  std::vector<Subscriber*> exclusive;  // the first has the queue to itself
  SeenMark seen;
  BacklogReport counts;
  std::uint64_t incomingBytes = 0;  // scratch, while a transaction is checked against maxBytes
  std::uint64_t enqueuedWhenSwept = noSequence;
  Sequence oldestOrder = 0;  // whose timestamp counts.oldest holds

  // Of a subscription, or for `name`, `formerName` and `paused`, of a handler:
  std::string name;
  std::string formerName;
  std::string clientId;
  std::string user;
  std::string selectorText;
  selector::Selector selector;
  std::vector<Destination> topics;
  bool stringsConvert = false;
  bool noLocal = false;
  bool paused = false;
  Subscriber* subscriber = nullptr;

  void encode(std::string& record) const;
  void save(Ledger& ledger) const {
    ledger.saveRecord(slot, [this](std::string& record) { encode(record); });
  }
  void ensureSaved(Ledger& ledger) const {
    if (ledger.records()[slot].place == Place::Nowhere) save(ledger);
  }
  void load(RecordReader& record);

  /// Writes the seen mark ahead when `order` comes near it, in a transaction of its own.
  void renewSeenMark(Ledger& ledger, Sequence order, Timestamp now);

  /// Whether a saved entry may be delivered: only once the mark that covers it is synced.
  bool seenMarkCovers(Ledger& ledger, Sequence order, Timestamp now) {
    if (order > seen.renewAt) renewSeenMark(ledger, order, now);
    if (order > seen.synced && ledger.isDurable(seen.ticket)) seen.synced = seen.written;
    return order <= seen.synced;
  }

  /// With no consumer left, each entry's own flag is exact, and the mark can go.
  void clearSeenMark(Ledger& ledger);
};

}  // namespace roost::broker
