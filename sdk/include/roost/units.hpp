// Durations and sizes, as code and as people write them. Pure functions, for any thread.
#pragma once

#include <roost/message.hpp>

#include <charconv>
#include <chrono>
#include <cmath>
#include <initializer_list>
#include <optional>

namespace roost {

/// A parameter that takes any std::chrono duration, rounding it up to milliseconds and saturating.
class AnyDuration {
 public:
  template <class Rep, class Period>
  constexpr AnyDuration(std::chrono::duration<Rep, Period> given) {
    constexpr Duration longest = longestDuration;
    const std::chrono::duration<long double, std::milli> exact = given;
    value_ = exact < -longest ? -longest : exact < longest ? std::chrono::ceil<Duration>(exact) : longest;
  }
  constexpr operator Duration() const { return value_; }
  constexpr std::int64_t milliseconds() const { return value_.count(); }

 private:
  Duration value_{};
};

namespace detail {
struct Unit {
  std::string_view name;
  std::uint64_t factor;
};

/// Reads "15 unit" or "1.5unit" from the front of `text`.
inline std::optional<std::uint64_t> takeQuantity(std::string_view& text, std::initializer_list<Unit> units) {
  const auto takeAll = [&](std::string_view characters) {
    return take(text, std::min(text.find_first_not_of(characters), text.size()));
  };
  const std::string_view digits = takeAll("0123456789.");
  takeAll(" ");
  const std::string_view name = takeAll("abcdefghijklmnopqrstuvwxyzBKMGT");
  takeAll(" ");
  for (const Unit& unit : units) {
    if (unit.name != name) continue;
    try {
      const double amount = Value(digits).as<double>() * static_cast<double>(unit.factor);
      if (amount < 1e18) return static_cast<std::uint64_t>(std::llround(amount));
    } catch (const FormatError&) {
      break;
    }
  }
  return std::nullopt;
}
}  // namespace detail

/// Reads "250ms", "1.5s", "5m", "1h30m", "7d" or "0". Empty for anything else.
inline std::optional<Duration> parseDuration(std::string_view text) {
  if (text == "0") return Duration::zero();
  std::uint64_t total = 0;
  do {
    const auto part =
        detail::takeQuantity(text, {{"ms", 1}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}, {"d", 86'400'000}});
    if (!part || (total += *part) >> 60 != 0) return std::nullopt;
  } while (!text.empty());
  return Duration(total);
}

/// Reads "512", "512B", "64MiB" or "1.5 GB" as bytes. Empty for anything else.
inline std::optional<std::uint64_t> parseSize(std::string_view text) {
  constexpr std::uint64_t binary = 1024;
  const auto size = detail::takeQuantity(text, {{"", 1},
                                                {"B", 1},
                                                {"kB", 1000},
                                                {"KB", 1000},
                                                {"MB", 1'000'000},
                                                {"GB", 1'000'000'000},
                                                {"TB", 1'000'000'000'000},
                                                {"KiB", binary},
                                                {"MiB", binary << 10},
                                                {"GiB", binary << 20},
                                                {"TiB", binary << 30}});
  return text.empty() ? size : std::nullopt;
}

}  // namespace roost
