// How many bytes are still live in each stretch of the journal. A stretch is the batches that begin in one segment.
// Broker thread only.
#pragma once

#include "journal/segments.hpp"
#include "store/changes.hpp"

#include <vector>

namespace roost::store {

struct Stretch {
  journal::Position start = 0;  // of its first batch
  journal::Segment segment;
  std::uint64_t bodyBytes = 0;
  std::uint64_t entryBytes = 0;
  std::uint64_t recordBytes = 0;

  /// What only the broker can save again.
  std::uint64_t sweptBytes() const { return entryBytes + recordBytes; }
  std::uint64_t liveBytes() const { return bodyBytes + sweptBytes(); }
};

/// A broker::Place is twice the number of a stretch, plus one for an entry in its long form. Places are not stored:
/// each start numbers the stretches from one.
class Occupancy {
 public:
  /// Whether a batch that begins there may lie in a later segment than the newest stretch.
  bool isBeyond(journal::Position batch) const {
    return stretches_.empty() || batch >= stretches_.back().segment.end();
  }
  void beginBatch(journal::Position batch, journal::Segment segment);
  void dropOldest(std::size_t count);

  /// In the newest stretch.
  broker::Place place(bool longEntry = false) const { return placeOf(stretches_.size() - 1, longEntry); }
  broker::Place lastPlaceIn(std::size_t index) const { return placeOf(index, true); }

  void addEntry(broker::Place place) { add(at(place), &Stretch::entryBytes, bytesOfEntry(place)); }
  void removeEntry(broker::Place place) { add(at(place), &Stretch::entryBytes, -bytesOfEntry(place)); }
  void addRecord(broker::Place place, std::size_t size) {
    add(at(place), &Stretch::recordBytes, recordHeaderBytes + size);
  }
  void removeRecord(broker::Place place, std::size_t size) {
    add(at(place), &Stretch::recordBytes, -(recordHeaderBytes + size));
  }
  void addBody(journal::Position position, std::size_t size) {
    add(at(position), &Stretch::bodyBytes, bodyHeaderBytes + size);
  }
  void removeBody(journal::Position position, std::size_t size) {
    add(at(position), &Stretch::bodyBytes, -(bodyHeaderBytes + size));
  }

  std::span<const Stretch> stretches() const { return stretches_; }

  /// The sums over all stretches.
  const Stretch& total() const { return total_; }

  /// The most that must be copied to be rid of any one stretch.
  std::uint64_t largestLiveBytes() const;

 private:
  static std::uint64_t bytesOfEntry(broker::Place place) {
    return static_cast<std::uint32_t>(place) % 2 != 0 ? longEntryBytes : entryBytes;
  }
  broker::Place placeOf(std::size_t index, bool longEntry) const {
    return static_cast<broker::Place>(2 * (firstNumber_ + index) + (longEntry ? 1 : 0));
  }
  void add(Stretch& stretch, std::uint64_t Stretch::* kind, std::uint64_t bytes) {
    stretch.*kind += bytes;
    total_.*kind += bytes;
  }
  Stretch& at(broker::Place place) { return stretches_.at(static_cast<std::uint32_t>(place) / 2 - firstNumber_); }
  Stretch& at(journal::Position position) {
    if (position >= stretches_.back().start) return stretches_.back();
    if (position < stretches_[recent_].start || position >= stretches_[recent_ + 1].start) find(position);
    return stretches_[recent_];
  }
  void find(journal::Position position);

  std::vector<Stretch> stretches_;
  Stretch total_;
  std::size_t firstNumber_ = 1;
  std::size_t recent_ = 0;
};

}  // namespace roost::store
