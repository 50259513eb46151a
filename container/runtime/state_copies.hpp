// Tracks the copies of groups' states that one pool holds in its worker. A group's deliveries share a copy while any is
// outstanding, so that each sees what those before it wrote. A few large ones stay after that, so that they are not
// sent again with each message. Broker thread only.
#pragma once

#include "runtime/provider.hpp"

#include <deque>
#include <unordered_map>
#include <vector>

namespace roost::runtime {

class StateCopies {
 public:
  /// Small, and never zero.
  using Number = std::uint32_t;

  /// The copy for one more delivery. If it is new, `state` is set to what the worker must load into it.
  ///
  /// Most lanes hold one group, whose copy `shortcut`, a number that the caller keeps with the lane, finds without a
  /// look-up. An ordered handler's lane holds them all.
  Number open(std::string_view group, Number& shortcut, const Feed& feed, std::optional<std::string_view>& state);

  /// A delivery is no longer outstanding. Without a `feed`, the worker may have gone on to differ from the broker.
  void close(Number number, Number& shortcut, const Feed* feed);

  /// The worker has answered a delivery, which was closed before. Until then the number cannot mean another copy.
  void release(Number number) {
    if (--copies_[number].holders == 0) free_.push_back(number);
  }

  std::string_view groupOf(Number number) const { return copies_[number].group; }

 private:
  struct Copy {
    std::string group;
    std::uint32_t outstanding = 0;
    std::uint32_t holders = 0;  // unanswered deliveries, and one more while it is kept
    std::uint64_t keptVersion = 0;
    bool worthKeeping = false;
  };

  Number find(std::string_view group, const Feed& feed);
  Number create(std::string_view group);
  void stopKeeping(Number number);

  std::deque<Copy> copies_{1};                            // growing moves none
  std::unordered_map<std::string_view, Number> byGroup_;  // those that are outstanding or kept, and have no shortcut
  std::vector<Number> kept_;                              // oldest first
  std::vector<Number> free_;
  std::string state_;
};

}  // namespace roost::runtime
