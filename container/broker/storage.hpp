// What the broker asks of a store, and what a store may ask of the broker. All calls are on the broker's thread.
//
// The broker's durable contents are three tables of numbered slots: bodies, entries and records. A change is "this
// slot now holds that" or "this slot is empty", so recovery replays changes into arrays and needs no look-ups. Slots
// are reused. The store numbers the bodies; the broker numbers the entries and records.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace roost::broker {

using Slot = std::uint32_t;
inline constexpr Slot noSlot = std::numeric_limits<Slot>::max();

/// One counter orders all messages and transactions.
using Sequence = std::uint64_t;
inline constexpr Sequence noSequence = std::numeric_limits<Sequence>::max();

enum class BodyId : Slot {};

/// Where the store last wrote a slot, in its own terms. The broker keeps it with the slot and hands it back.
enum class Place : std::uint32_t { Nowhere = 0 };

/// A message's presence in one queue or subscription.
struct SavedEntry {
  Sequence order = 0;
  BodyId body{};
  Slot backlog = 0;  // the slot of the record that describes the queue or subscription
  std::uint16_t attempts = 0;
  std::uint8_t priority = 0;
  std::uint8_t flags = 0;
  // Zero for most messages.
  std::uint64_t group = 0;
  std::int64_t dueMs = 0;
  std::int64_t expiresMs = 0;
};

/// Who wants space. Each may use more of the disk than the one before; what only frees space never asks.
enum class Claimant { Producer, Handler, Reserve };

enum class Room {
  Available,
  Busy,  // too much awaits a sync, or compaction is about to make room
  Full
};

class Storage {
 public:
  virtual ~Storage() = default;

  /// Whether `bytes` more of bodies can be taken now. Non-persistent ones may fit in memory when the disk is full.
  virtual Room room(std::size_t bytes, bool persistent, Claimant claimant) = 0;

  /// A hint that a transaction is about to write some `bytes` in several pieces.
  virtual void expect(std::size_t /*bytes*/) {}

  /// Says which limit makes `room` answer Full and what to do, for an error message.
  virtual std::string whyFull() const = 0;

  /// Keeps a copy of an envelope until it has been released `references` times. One that is not persistent stays in
  /// memory while that has room, and no saved entry names it. `envelope` never points into the store's own memory.
  virtual BodyId addBody(std::string_view envelope, bool persistent, std::uint32_t references) = 0;

  /// Returns the body's size.
  virtual std::uint32_t releaseBody(BodyId body) = 0;
  virtual std::uint32_t bodySize(BodyId body) const = 0;

  /// Valid until the next call of addBody, releaseBody, readBody, a save or a removal.
  virtual std::string_view readBody(BodyId body) = 0;

  /// A hint that it will be read soon.
  virtual void prefetchBody(BodyId /*body*/) const {}

  /// `previous` is what the last save of this entry returned, or Nowhere for a new one.
  virtual Place saveEntry(Slot slot, const SavedEntry& entry, Place previous) = 0;
  virtual void removeEntry(Slot slot, Place previous) = 0;

  /// Records hold everything else (queues, subscriptions, state, timers, pauses, dedup ids), in the broker's encoding.
  virtual Place saveRecord(Slot slot, std::string_view record, Place previous, std::size_t previousSize) = 0;
  virtual void removeRecord(Slot slot, Place previous, std::size_t previousSize) = 0;

  /// Ends a transaction: the saves, removals and persistent bodies since the previous call survive together or not at
  /// all, and only after all earlier ones. Called only when there were some. `sequence` grows with each call, and
  /// `first`, which is above the previous `sequence`, is the lowest one that the transaction used.
  virtual void commit(Sequence first, Sequence sequence) = 0;

  /// The `first` of the oldest transaction that is not yet synced, or noSequence.
  virtual Sequence firstUnsynced() const = 0;
};

/// The broker's side of recovery and compaction.
class Contents {
 public:
  virtual ~Contents() = default;

  /// Replays one change. Each returns the place that the slot had before, or Nowhere if it was empty. Removing an
  /// empty slot is normal: its save was in a segment that has been deleted.
  virtual Place restoreEntry(Slot slot, const SavedEntry& entry, Place place) = 0;
  virtual Place restoreEntryRemoval(Slot slot) = 0;
  virtual Place restoreRecord(Slot slot, std::string_view record, Place place) = 0;
  virtual Place restoreRecordRemoval(Slot slot) = 0;

  /// Shown each slot that survived the replay, so that the store can count references and live bytes.
  class Survivors {
   public:
    virtual ~Survivors() = default;
    /// Returns false if the body is missing, which only a repair tolerates; the broker then drops the entry.
    virtual bool entry(BodyId body, Place place) = 0;
    virtual void record(std::size_t size, Place place) = 0;
  };

  /// Ends the replay and builds the index. It writes nothing, and calls only Storage::bodySize. Returns how many
  /// entries were moved to the queue "lost+found" because the record of their queue or subscription is missing, which
  /// only a repair tolerates.
  virtual std::size_t finishRestore(Survivors& survivors) = 0;

  /// Where a sweep of the entries and records has got to. Starts zeroed.
  struct Sweep {
    Slot entry = 0;
    Slot record = 0;
  };

  /// Looks at up to `budget` slots and saves again, in a transaction of its own, those whose place is at most `last`.
  /// Returns true once the sweep has seen every slot.
  virtual bool saveAgain(Place last, Sweep& sweep, std::size_t budget) = 0;
};

}  // namespace roost::broker
