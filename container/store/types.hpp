// The values that pass between the store and the server.
#pragma once

#include "journal/latency.hpp"

#include <cstdint>
#include <optional>
#include <string>

namespace roost::store {

struct Limits {
  std::uint64_t memoryBytes = 256 << 20;   // of message bodies held in memory
  std::optional<std::uint64_t> diskBytes;  // empty for what the file system has, less a reserve
};

/// A smaller `limits.disk` leaves no room for the reserve, so it counts as this.
inline constexpr std::uint64_t minimumDiskBytes = 16 << 20;

/// Whether the broker's thread has anything else to do.
enum class Leisure { Busy, Idle };

/// What a start found.
struct Recovery {
  std::uint64_t segments = 0;
  std::uint64_t bytes = 0;
  std::uint64_t messages = 0;
  bool closedCleanly = true;
};

using journal::LatencyHistogram;

/// Counters start at zero with the process.
struct Statistics {
  std::uint64_t diskBytes = 0;       // of the journal's files, spare ones included
  std::uint64_t diskLimitBytes = 0;  // the configured limit, or what the file system allows if that is less
  std::uint64_t liveBytes = 0;       // of what has not been consumed or replaced
  std::uint64_t segments = 0;
  std::uint64_t memoryBytes = 0;
  std::uint64_t memoryLimitBytes = 0;
  std::uint64_t unsyncedBytes = 0;
  std::string full;  // why producers are held back; empty when they are not

  std::uint64_t transactions = 0;
  std::uint64_t syncs = 0;
  std::uint64_t writtenBytes = 0;
  std::uint64_t compactedBytes = 0;  // copied forward
  std::uint64_t readBytes = 0;       // read back for bodies that were not in memory
  LatencyHistogram syncLatency;      // of a write and its sync
};

}  // namespace roost::store
