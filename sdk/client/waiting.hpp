// Time, and waiting on a descriptor in a way that another thread can cut short.
#pragma once

#include "posix/file_descriptor.hpp"

#include <roost/message.hpp>

#include <chrono>

namespace roost::client {

using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;

inline constexpr Instant never = Instant::max();

/// `never` for a timeout too long to add.
inline Instant after(Duration timeout) {
  return timeout > std::chrono::years(100) ? never : Clock::now() + std::max(timeout, Duration::zero());
}

inline Timestamp wallTime() { return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now()); }

using posix::FileDescriptor;

/// One thread waits at a time; any may interrupt.
class Waiter {
 public:
  enum class Result { Ready, Interrupted, TimedOut };

  Waiter();

  /// Waits for poll(2) `events` on `descriptor`, or only sleeps if that is negative.
  Result wait(int descriptor, short events, Instant deadline);

  /// Ends the current wait, or the next.
  void interrupt();

 private:
  FileDescriptor event_;
};

}  // namespace roost::client
