// simulate [COUNT [FIRST_SEED]]: runs the power-loss simulation on many seeds, or replays one.
#include "simulation/simulation.hpp"

#include <fmt/core.h>

#include <charconv>

namespace {

constexpr int mostFailuresShown = 10;

bool parse(std::string_view text, std::uint64_t& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

int main(int count, char** arguments) {
  std::uint64_t seeds = 300;
  std::uint64_t first = 1;
  if (count > 3 || (count > 1 && !parse(arguments[1], seeds)) || (count > 2 && !parse(arguments[2], first))) {
    fmt::print(stderr, "usage: simulate [COUNT [FIRST_SEED]]\n");
    return 2;
  }
  roost::simulation::Coverage coverage;
  int failures = 0;
  std::uint64_t done = 0;
  for (; done < seeds && failures < mostFailuresShown; ++done) {
    const std::string failure = roost::simulation::simulate(first + done, coverage);
    if (failure.empty()) continue;
    fmt::print("{}\n", failure);
    ++failures;
  }
  fmt::print(
      "{} seeds, {} failed: {} transactions, {} restarts ({} dropped unconfirmed work), {} crashes during "
      "recovery, {} backups, {} refusals, {} came due, {} expired, {} replayed, {} KiB compacted, {} KiB read back\n",
      done, failures, coverage.transactions, coverage.restarts, coverage.restartsThatLostWork,
      coverage.failedRecoveries, coverage.backups, coverage.refusals, coverage.cameDue, coverage.expired,
      coverage.replayed, coverage.compactedBytes >> 10, coverage.readBackBytes >> 10);
  return failures == 0 ? 0 : 1;
}
