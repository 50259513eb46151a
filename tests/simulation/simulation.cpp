#include "simulation/simulation.hpp"

#include "simulation/observation.hpp"
#include "simulation/workload.hpp"
#include "store/backup.hpp"

#include <fmt/core.h>

namespace roost::simulation {
namespace {

constexpr int runsPerSeed = 4;
constexpr std::uint64_t kibibyte = 1024;

class Simulation {
 public:
  Simulation(std::uint64_t seed, Coverage& coverage, const Tampering& tampering)
      : dice_(seed),
        coverage_(coverage),
        tampering_(tampering),
        disk_(seed + 1, dice_.pick({1024, 2048, 65'536}) * kibibyte),
        tamperedDisk_(tampering.disk ? tampering.disk(disk_) : nullptr),
        limits_(randomLimits()) {}

  void run() {
    for (int run = 1; run <= runsPerSeed; ++run) {
      const std::unique_ptr<Node> node = start();
      Workload workload(*node, history_, dice_, coverage_);
      try {
        work(*node, workload);
        if (run == runsPerSeed) drain(*node, workload);
        if (dice_.oneIn(6)) closeCleanly(*node, workload);
      } catch (const DiskFailure&) {
        workload.listen();
      }
      coverage_.compactedBytes += node->engine.statistics().compactedBytes;
      coverage_.readBackBytes += node->engine.statistics().readBytes;
    }
    start();
  }

 private:
  store::Limits randomLimits() {
    store::Limits limits{dice_.pick({1, 48, 1024}) * kibibyte};
    if (!dice_.oneIn(5)) limits.diskBytes = dice_.pick({256, 512, 1024}) * kibibyte;
    return limits;
  }

  std::unique_ptr<Node> start() {
    disk_.setCrowded(false);
    for (;;) {
      if (!dice_.oneIn(3)) disk_.losePower();  // otherwise only the process died
      disk_.failAfter(dice_.oneIn(4) ? std::optional(dice_.below(6)) : std::nullopt);
      try {
        auto node = std::make_unique<Node>(tamperedDisk_ ? *tamperedDisk_ : disk_, limits_, now_, tampering_.storage);
        disk_.failAfter(std::nullopt);
        checkRestart();
        return node;
      } catch (const DiskFailure&) {
        ++coverage_.failedRecoveries;
      }
    }
  }

  void checkRestart() {
    const Observation found = observe(disk_, now_);
    const std::size_t index = match(found.model, "a restart");
    ++coverage_.restarts;
    coverage_.transactions += history_.models.size() - 1;
    if (index + 1 < history_.models.size()) ++coverage_.restartsThatLostWork;
    history_.models = {history_.models[index].durablePart()};
    history_.confirmed = 0;

    for (const auto& [backlog, messages] : found.model.backlogs) {
      for (const Held& held : messages) {
        const std::pair key(backlog, held.number);
        if (history_.delivered.contains(key) && !found.redelivered.contains(key)) {
          throw std::runtime_error(
              fmt::format("{} in {} was seen but is not marked redelivered", held.number, backlog));
        }
      }
    }
  }

  std::size_t match(const Model& found, std::string_view what) const {
    for (std::size_t index = history_.models.size(); index-- > history_.confirmed;) {
      if (history_.models[index].durablePart() == found) return index;
    }
    throw std::runtime_error(
        fmt::format("{} holds no state from the last confirmed one on\n    found: {}\n"
                    "confirmed: {}\n   latest: {}",
                    what, found.toString(), history_.models[history_.confirmed].durablePart().toString(),
                    history_.models.back().durablePart().toString()));
  }

  void work(Node& node, Workload& workload) {
    const std::uint64_t steps = dice_.below(400);
    const std::uint64_t stepsPerWrite = dice_.pick({1, 3, 10});
    for (std::uint64_t step = 0; step < steps; ++step) {
      if (step + 20 == steps) disk_.failAfter(dice_.below(12));
      if (!dice_.oneIn(3)) workload.act();
      if (dice_.oneIn(stepsPerWrite)) node.engine.journal().writer().work();
      if (dice_.oneIn(2)) workload.turn(now_ += Duration(dice_.below(20)));
      if (dice_.oneIn(40)) node.engine.journal().writer().tidy();
      if (dice_.oneIn(200)) disk_.setCrowded(dice_.oneIn(2));
      if (dice_.oneIn(400)) node.engine.setLimits(limits_ = randomLimits());
      if (dice_.oneIn(600)) checkBackup(node, workload);
    }
  }

  void checkBackup(Node& node, Workload& workload) {
    journal::Journal& journal = node.engine.journal();
    if (journal.isDiscarding()) return;
    workload.listen();
    FaultyDisk copy;
    store::copyJournal(journal.segments(), journal.snapshot(), copy);
    match(observe(copy, now_).model, "a backup");
    ++coverage_.backups;
  }

  // However full it was, a journal whose messages have gone takes new ones, and is back within its limit.
  void drain(Node& node, Workload& workload) {
    disk_.failAfter(std::nullopt);
    disk_.setCrowded(false);
    workload.purgeEverything();
    node.settle();
    workload.listen();
    if (node.engine.statistics().liveBytes > 32 * kibibyte) return;  // in large timers
    node.engine.room(1000, true, broker::Claimant::Producer);
    node.settle();
    if (node.engine.room(1000, true, broker::Claimant::Producer) != broker::Room::Available) {
      throw std::runtime_error("an emptied journal has no room: " + node.engine.whyFull());
    }
  }

  void closeCleanly(Node& node, Workload& workload) {
    workload.disconnect();
    disk_.setCrowded(false);
    node.engine.close();
    history_.confirmed = history_.models.size() - 1;
  }

  Dice dice_;
  Coverage& coverage_;
  const Tampering& tampering_;
  FaultyDisk disk_;
  std::unique_ptr<platform::Disk> tamperedDisk_;
  store::Limits limits_;
  Timestamp now_{std::chrono::hours(500'000)};
  History history_;
};

}  // namespace

std::string simulate(std::uint64_t seed, Coverage& coverage, const Tampering& tampering) {
  try {
    Simulation(seed, coverage, tampering).run();
    return {};
  } catch (const std::exception& error) {
    return fmt::format("seed {}: {}", seed, error.what());
  }
}

}  // namespace roost::simulation
