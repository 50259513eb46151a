#include "config/units.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>
#include <stdexcept>

namespace roost::config {
namespace {

struct Unit {
  std::string_view name;
  std::uint64_t factor;
};

constexpr std::array<Unit, 5> timeUnits{{{"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}}};
constexpr std::array<Unit, 10> sizeUnits{{{"TiB", 1ULL << 40},
                                          {"GiB", 1 << 30},
                                          {"MiB", 1 << 20},
                                          {"KiB", 1 << 10},
                                          {"B", 1},
                                          {"", 1},
                                          {"TB", 1'000'000'000'000},
                                          {"GB", 1'000'000'000},
                                          {"MB", 1'000'000},
                                          {"kB", 1000}}};

// A century, which still fits when added to a time in nanoseconds.
constexpr double longestMilliseconds = 36'500 * 86'400'000.0;
constexpr double largestBytes = 1ULL << 60;

std::string_view takeWhile(std::string_view& text, std::string_view characters) {
  const std::string_view front = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(front.size());
  return front;
}

/// Removes one number with its unit from the front of `text`.
std::optional<double> takeQuantity(std::string_view& text, std::span<const Unit> units) {
  takeWhile(text, " ");
  const std::string_view digits = takeWhile(text, "0123456789.");
  takeWhile(text, " ");
  const std::string_view name = takeWhile(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
  takeWhile(text, " ");
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  const auto unit = std::ranges::find_if(units, [&](const Unit& known) {
    return known.name.size() == name.size() && ::strncasecmp(known.name.data(), name.data(), name.size()) == 0;
  });
  if (error != std::errc() || end != digits.data() + digits.size() || unit == units.end()) return std::nullopt;
  return number * static_cast<double>(unit->factor);
}

}  // namespace

std::chrono::milliseconds parseDuration(std::string_view text) {
  if (text == "0") return {};
  double total = 0;
  std::string_view rest = text;
  do {
    const std::optional<double> part = takeQuantity(rest, timeUnits);
    if (!part) {
      throw std::invalid_argument(fmt::format(
          R"("{}" is not a duration: write a number with ms, s, m, h or d, such as "250ms" or "1h30m")", text));
    }
    total += *part;
  } while (!rest.empty());
  if (total > longestMilliseconds) throw std::invalid_argument(fmt::format("\"{}\" is longer than 100 years", text));
  // Zero often means "never", which a short time must not round to.
  return std::chrono::milliseconds(total > 0 ? std::max(std::llround(total), 1LL) : 0);
}

std::uint64_t parseSize(std::string_view text) {
  std::string_view rest = text;
  const std::optional<double> bytes = takeQuantity(rest, sizeUnits);
  if (!bytes || !rest.empty()) {
    throw std::invalid_argument(fmt::format(
        R"("{}" is not a size: write a number with B, KiB, MiB, GiB, TiB, kB, MB, GB or TB, such as "64MiB")", text));
  }
  if (*bytes > largestBytes) throw std::invalid_argument(fmt::format("\"{}\" is too large", text));
  return static_cast<std::uint64_t>(std::llround(*bytes));
}

std::string formatDuration(std::chrono::milliseconds duration) {
  const auto total = static_cast<std::uint64_t>(std::max<std::int64_t>(duration.count(), 0));
  for (const auto* unit = timeUnits.begin(); unit->factor > 1; ++unit) {
    if (total < unit->factor) continue;
    const Unit& smaller = unit[1];
    const std::uint64_t rest = smaller.factor > 1 ? total % unit->factor / smaller.factor : 0;
    const std::string whole = fmt::format("{}{}", total / unit->factor, unit->name);
    return rest == 0 ? whole : fmt::format("{}{}{}", whole, rest, smaller.name);
  }
  return fmt::format("{}ms", total);
}

std::string formatSize(std::uint64_t bytes) {
  const Unit& unit =
      *std::ranges::find_if(sizeUnits, [&](const Unit& known) { return bytes >= known.factor || known.factor == 1; });
  const double tenths = std::round(10 * static_cast<double>(bytes) / static_cast<double>(unit.factor));
  return fmt::format("{}{}", tenths / 10, unit.name);
}

}  // namespace roost::config
