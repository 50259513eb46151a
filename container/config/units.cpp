#include "config/units.hpp"

#include <fmt/core.h>
#include <roost/units.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace roost::config {
namespace {

using detail::Unit;

constexpr std::array<Unit, 5> timeUnits{{{"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}}};
constexpr std::array<Unit, 5> sizeUnits{
    {{"TiB", 1ULL << 40}, {"GiB", 1 << 30}, {"MiB", 1 << 20}, {"KiB", 1 << 10}, {"B", 1}}};

// This much still fits when added to a time in nanoseconds.
constexpr std::chrono::years longestDuration{100};

}  // namespace

std::chrono::milliseconds parseDuration(std::string_view text) {
  const std::optional<Duration> duration = roost::parseDuration(text);
  if (!duration) {
    throw std::invalid_argument(fmt::format(
        R"("{}" is not a duration: write a number with ms, s, m, h or d, such as "250ms" or "1h30m")", text));
  }
  if (*duration > longestDuration) throw std::invalid_argument(fmt::format("\"{}\" is longer than 100 years", text));
  return *duration;
}

std::uint64_t parseSize(std::string_view text) {
  if (const std::optional<std::uint64_t> bytes = roost::parseSize(text)) return *bytes;
  throw std::invalid_argument(fmt::format(
      R"("{}" is not a size: write a number with B, KiB, MiB, GiB, TiB, kB, MB, GB or TB, such as "64MiB")", text));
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
