// How many messages one consumer takes from an external broker ahead of their turn: enough to cover the round trip of a
// commit, and few enough to leave other containers their share.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace roost::providers {

class Prefetch {
 public:
  void noteSize(std::size_t bytes) { typicalBytes_ = std::max(bytes, typicalBytes_ - typicalBytes_ / 64); }

  /// How many fetched messages cannot run although an instance is free: they wait for a retry or for their group.
  void noteStuck(std::size_t count) { stuck_ = count; }

  /// How many calls awaited the broker's answer when one came. A slow broker must not leave the pool idle.
  void noteCommitting(std::size_t count) { committing_ = std::max(count, committing_ * 31 / 32); }

  /// For a handler that takes `window` deliveries at once. It moves in large steps, as a change costs round trips.
  std::uint32_t countFor(std::uint32_t window) {
    if (window == 0) return count_;
    const std::size_t fitting = std::max<std::size_t>(mostBytes / typicalBytes_, 1);
    const std::size_t useful = std::min(std::max<std::size_t>(4 * window + committing_, least), fitting);
    const auto wanted = std::uint32_t(std::bit_ceil(std::min({useful + stuck_, most, 4 * fitting})));
    if (wanted > count_ || wanted <= count_ / 4) count_ = wanted;
    return count_;
  }

 private:
  static constexpr std::size_t least = 8;
  static constexpr std::size_t most = 2048;
  static constexpr std::size_t mostBytes = 32 << 20;

  std::size_t typicalBytes_ = 1;
  std::size_t stuck_ = 0;
  std::size_t committing_ = 0;
  std::uint32_t count_ = 0;
};

}  // namespace roost::providers
