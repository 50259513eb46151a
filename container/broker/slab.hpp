// Numbered slots that never move, grown a chunk at a time so that growth neither copies nor doubles memory.
#pragma once

#include "broker/storage.hpp"

#include <bit>
#include <cassert>
#include <memory>
#include <vector>

namespace roost::broker {

/// Hands out the free slots of one run of 64 before those of the next. A plain list would shuffle them a little more
/// with each use, until every step along a backlog missed the cache.
class FreeSlots {
 public:
  std::size_t size() const { return size_; }

  void add(Slot slot) {
    const Slot index = slot / runSlots;
    if (index >= runs_.size()) runs_.resize(index + 1);
    Run& run = runs_[index];
    if (run.free == 0) {
      (size_ == 0 ? first_ : runs_[last_].next) = index;
      last_ = index;
    }
    const std::uint64_t bit = std::uint64_t{1} << slot % runSlots;
    assert((run.free & bit) == 0);
    run.free |= bit;
    ++size_;
  }

  Slot take() {
    Run& run = runs_[first_];
    const Slot slot = first_ * runSlots + static_cast<Slot>(std::countr_zero(run.free));
    run.free &= run.free - 1;
    if (run.free == 0) first_ = run.next;
    --size_;
    return slot;
  }

 private:
  static constexpr Slot runSlots = 64;

  struct Run {
    std::uint64_t free = 0;
    Slot next = 0;  // those with a free slot form a queue
  };

  std::vector<Run> runs_;
  Slot first_ = 0;
  Slot last_ = 0;
  std::size_t size_ = 0;
};

/// A free slot holds a default-constructed Item.
template <class Item, unsigned chunkBits = 10>
class Slab {
 public:
  Item& operator[](Slot slot) { return chunks_[slot >> chunkBits][slot & (chunkSize - 1)]; }
  const Item& operator[](Slot slot) const { return chunks_[slot >> chunkBits][slot & (chunkSize - 1)]; }

  /// One past the highest slot ever used.
  Slot end() const { return end_; }
  std::size_t size() const { return end_ - free_.size(); }

  Slot allocate() {
    if (free_.size() != 0) return free_.take();
    reach(end_);
    return end_ - 1;
  }

  void release(Slot slot) {
    std::destroy_at(&(*this)[slot]);
    std::construct_at(&(*this)[slot]);
    free_.add(slot);
  }

  /// For recovery: makes `slot` exist. The caller releases those that end up unused.
  Item& reach(Slot slot) {
    while (chunks_.size() <= slot >> chunkBits) chunks_.push_back(std::make_unique<Item[]>(chunkSize));
    if (slot >= end_) end_ = slot + 1;
    return (*this)[slot];
  }

 private:
  static constexpr Slot chunkSize = Slot{1} << chunkBits;
  std::vector<std::unique_ptr<Item[]>> chunks_;
  FreeSlots free_;
  Slot end_ = 0;
};

}  // namespace roost::broker
