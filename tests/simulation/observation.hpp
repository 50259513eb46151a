// Reads a Model out of a real broker, through nothing but what its clients can do.
#pragma once

#include "simulation/faulty_disk.hpp"
#include "simulation/model.hpp"

namespace roost::simulation {

struct Observation {
  Model model;
  std::set<std::pair<std::string, int>> redelivered;
};

/// Recovers a copy of what is synced on `disk`, and empties it to see what it holds. It does so minutes after `now`,
/// and throws unless every delayed message has come and every one with a time to live is a dead letter by then.
Observation observe(const FaultyDisk& disk, Timestamp now);

}  // namespace roost::simulation
