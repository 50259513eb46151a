// Remembers which large states a worker still holds, so that they are not sent again with each message. Such a group
// borrows one of the first lanes in the worker, and gets the same one next time. Broker thread only.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <tuple>

namespace roost::runtime {

class KeptStates {
 public:
  /// They are numbered from 1.
  static constexpr std::uint32_t lanes = 32;
  static constexpr std::size_t worthKeepingBytes = 4 << 10;

  bool isEmpty() const { return used_ == 0; }

  /// The lane that holds this version of the group's state, now in use; or zero.
  std::uint32_t reuse(std::string_view group, std::uint64_t version) {
    for (std::uint32_t index = 0; index < used_; ++index) {
      Kept& kept = kept_[index];
      if (kept.inUse || kept.version != version || version == 0 || kept.group != group) continue;
      return use(kept);
    }
    return 0;
  }

  /// A lane in which to keep the group's state, now in use; or zero if all are.
  std::uint32_t claim(std::string_view group) {
    Kept& kept = *std::ranges::min_element(
        kept_, {}, [&](const Kept& each) { return std::tuple(each.inUse, each.group != group, each.lastUse); });
    if (kept.inUse) return 0;
    kept.group = group;
    return use(kept);
  }

  /// The lane has nothing outstanding, and holds that version; zero if it may hold anything else.
  void park(std::uint32_t lane, std::uint64_t version) {
    kept_[lane - 1].inUse = false;
    kept_[lane - 1].version = version;
  }

 private:
  struct Kept {
    std::string group;
    std::uint64_t version = 0;
    std::uint64_t lastUse = 0;
    bool inUse = false;
  };

  std::uint32_t use(Kept& kept) {
    kept.inUse = true;
    kept.lastUse = ++uses_;
    const auto lane = static_cast<std::uint32_t>(&kept - kept_.data()) + 1;
    used_ = std::max(used_, lane);
    return lane;
  }

  std::array<Kept, lanes> kept_;
  std::uint32_t used_ = 0;
  std::uint64_t uses_ = 0;
};

}  // namespace roost::runtime
