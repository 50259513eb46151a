// The table of message bodies. A persistent one lives in the journal, whose cache holds the recent and the wanted; one
// that is not lives on the heap while there is room. Broker thread only.
#pragma once

#include "journal/journal.hpp"
#include "store/heap.hpp"
#include "store/occupancy.hpp"

#include <array>

namespace roost::store {

class Bodies {
 public:
  Bodies(journal::Journal& journal, Occupancy& occupancy) : journal_(journal), occupancy_(occupancy) {}
  Bodies(const Bodies&) = delete;
  Bodies& operator=(const Bodies&) = delete;
  ~Bodies();

  broker::BodyId addToJournal(std::string_view envelope, std::uint32_t references);
  broker::BodyId addToHeap(std::string_view envelope, std::uint32_t references);
  std::uint32_t release(broker::BodyId id);
  std::uint32_t size(broker::BodyId id) const { return at(broker::Slot(id)).size; }

  /// Throws Damage if what the disk returns fails the body's checksum.
  std::string_view read(broker::BodyId id);

  void prefetch(broker::BodyId id) const;

  /// Copies the body that was stored at `position` to the journal's end, if it is still the one in that slot.
  void moveForward(broker::Slot slot, journal::Position position);

  std::uint64_t heapBytes() const { return heap_.bytes(); }

  /// Returns to the system what a backlog that has gone left behind.
  void shrink();
  bool canShrink() const;

  /// Recovery: each body replayed, then each reference that survived (false if it has no body), then the end.
  void restore(broker::Slot slot, journal::Position position, std::uint32_t size);
  bool restoreReference(broker::BodyId id);
  void finishRestore();

 private:
  struct Body {
    std::uint64_t where = 0;  // the position of its change, or an address with `onHeap` added
    std::uint32_t size = 0;   // in a free slot, the next free one
    std::uint32_t references = 0;
  };
  static constexpr std::uint64_t onHeap = std::uint64_t{1} << 63;
  static constexpr std::size_t pageSlots = 1024;
  using Page = std::array<Body, pageSlots>;

  static char* address(const Body& body) { return std::bit_cast<char*>(body.where - onHeap); }
  Body& at(broker::Slot slot) const { return (*pages_[slot / pageSlots])[slot % pageSlots]; }
  bool exists(broker::Slot slot) const { return slot / pageSlots < pages_.size() && pages_[slot / pageSlots]; }
  std::string_view stored(const Body& body);
  bool hasSpareTable() const;
  broker::Slot takeSlot();
  void freeSlot(broker::Slot slot);
  void freeUnusedSlots(std::size_t page);

  journal::Journal& journal_;
  Occupancy& occupancy_;
  std::vector<std::unique_ptr<Page>> pages_;  // recovery may leave gaps
  std::size_t pagesWithoutGaps_ = 0;
  broker::Slot firstFree_ = broker::noSlot;
  std::uint64_t count_ = 0;
  Heap heap_;
};

}  // namespace roost::store
