// The three tables as far as a damaged journal tells them. Slots are reused, so after a gap a number may no longer
// mean what it did; this keeps an entry from being paired with another message's body. One thread.
#pragma once

#include "journal/salvage.hpp"
#include "store/changes.hpp"
#include "store/repair.hpp"

#include <unordered_map>

namespace roost::store {

class Remains final : public journal::Salvage::Visitor {
 public:
  struct Body {
    journal::Position position = 0;  // of its change; zero if no copy is readable
    std::uint32_t size = 0;
    std::uint32_t checksum = 0;
    std::uint32_t generation = 0;    // counts the different bodies seen in this slot
    std::uint32_t gapsAtFirst = 0;   // the number of gaps before this body's first copy,
    std::uint32_t gapsAtLatest = 0;  // and before its latest
  };

  struct Entry {
    broker::SavedEntry saved;
    std::uint32_t generation = 0;                // of its body
    std::optional<std::uint32_t> awaitedAtGaps;  // set if it was saved before that body was seen
  };

  Remains(const journal::Segments& segments, RepairReport& report) : segments_(segments), report_(report) {}

  bool batch(const journal::Batch& batch) override;
  void gap(journal::Position start, std::uint64_t bytes) override;

  /// Leaves only the entries that have their bodies.
  void finish();

  const std::unordered_map<broker::Slot, Entry>& entries() const { return entries_; }
  const std::unordered_map<broker::Slot, std::string>& records() const { return records_; }
  const Body& body(broker::BodyId id) const { return bodies_.at(broker::Slot(id)); }

 private:
  void takeBody(const Change& change, journal::Position position, bool intact);
  void takeEntry(broker::Slot slot, const broker::SavedEntry& saved);

  const journal::Segments& segments_;
  RepairReport& report_;
  std::uint32_t gaps_ = 0;
  std::unordered_map<broker::Slot, Body> bodies_;
  std::unordered_map<broker::Slot, Entry> entries_;
  std::unordered_map<broker::Slot, std::string> records_;
};

}  // namespace roost::store
