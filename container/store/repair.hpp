// Salvages a damaged journal into a new one. It only reads the original, which must not be in use.
#pragma once

#include "platform/disk.hpp"

namespace roost::store {

struct RepairReport {
  std::vector<std::string> findings;  // each names a file and offset; empty for a sound journal

  /// What these bytes held is unknown: messages sent there are lost, and those consumed there may come again.
  std::uint64_t unreadableBytes = 0;

  std::uint64_t keptMessages = 0;
  std::uint64_t lostMessages = 0;   // known to be waiting, but with no readable body
  std::uint64_t strayMessages = 0;  // of those kept, how many are in "lost+found" because their queue is unknown
};

/// `target` is empty.
RepairReport repair(platform::Disk& source, platform::Disk& target);

}  // namespace roost::store
