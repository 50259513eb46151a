// How long syncs took.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>

namespace roost::journal {

struct LatencyHistogram {
  /// counts[i] is of those above bounds[i - 1] and at most bounds[i]; the last count is of those above every bound.
  static constexpr std::array<std::uint32_t, 14> boundsMicroseconds = {
      50, 100, 250, 500, 1'000, 2'500, 5'000, 10'000, 25'000, 50'000, 100'000, 250'000, 1'000'000, 5'000'000};
  std::array<std::uint64_t, boundsMicroseconds.size() + 1> counts{};
  std::chrono::nanoseconds total{};

  void add(std::chrono::nanoseconds latency) {
    const auto microseconds = std::chrono::ceil<std::chrono::microseconds>(latency).count();
    ++counts[std::ranges::lower_bound(boundsMicroseconds, microseconds) - boundsMicroseconds.begin()];
    total += latency;
  }
};

}  // namespace roost::journal
