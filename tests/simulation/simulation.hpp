// One seed's life of a broker on a faulty disk: random work, crashes and power losses (during recovery too), backups
// and a full disk, checked against the model after each.
#pragma once

#include "simulation/faulty_disk.hpp"
#include "simulation/node.hpp"

namespace roost::simulation {

/// Ways to plant a bug.
struct Tampering {
  std::function<std::unique_ptr<platform::Disk>(platform::Disk&)> disk;
  StorageWrapper storage;
};

/// How often the seeds reached what they are meant to test.
struct Coverage {
  std::uint64_t transactions = 0;
  std::uint64_t restarts = 0;
  std::uint64_t restartsThatLostWork = 0;
  std::uint64_t failedRecoveries = 0;
  std::uint64_t backups = 0;
  std::uint64_t refusals = 0;
  std::uint64_t cameDue = 0;
  std::uint64_t expired = 0;
  std::uint64_t replayed = 0;
  std::uint64_t compactedBytes = 0;
  std::uint64_t readBackBytes = 0;
};

/// Returns what went wrong, beginning with the seed, or nothing.
std::string simulate(std::uint64_t seed, Coverage& coverage, const Tampering& tampering = {});

}  // namespace roost::simulation
