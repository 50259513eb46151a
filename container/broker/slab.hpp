// Numbered slots that never move, grown a chunk at a time so that growth neither copies nor doubles memory.
#pragma once

#include "broker/storage.hpp"

#include <memory>
#include <vector>

namespace roost::broker {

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
    if (free_.empty()) {
      reach(end_);
      return end_ - 1;
    }
    const Slot slot = free_.back();
    free_.pop_back();
    return slot;
  }

  void release(Slot slot) {
    (*this)[slot] = Item();
    free_.push_back(slot);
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
  std::vector<Slot> free_;
  Slot end_ = 0;
};

}  // namespace roost::broker
