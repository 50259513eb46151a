// Time, descriptors, and waiting on one in a way that another thread can cut short.
#pragma once

#include <roost/message.hpp>

#include <unistd.h>

#include <chrono>
#include <utility>

namespace roost::client {

using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;

inline constexpr Instant never = Instant::max();

/// `never` for a timeout too long to add.
inline Instant after(Duration timeout) {
  return timeout > std::chrono::years(100) ? never : Clock::now() + std::max(timeout, Duration::zero());
}

inline Timestamp wallTime() { return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now()); }

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  int number_;
};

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
  Descriptor event_;
};

}  // namespace roost::client
