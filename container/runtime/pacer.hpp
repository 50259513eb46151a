// Decides how far a handler's deliveries may run ahead of its calls, and how fast they may come. It has no clock.
#pragma once

#include "config/descriptor.hpp"
#include "platform/clock.hpp"

namespace roost::runtime {

struct Window {
  std::uint32_t total = 0;
  std::uint32_t perLane = 0;
  bool operator==(const Window&) const = default;
};

class Pacer {
 public:
  Pacer() = default;
  Pacer(std::uint32_t instances, const std::optional<config::RateLimit>& rateLimit);

  /// Enough for a few milliseconds of work, and never less than one delivery for each instance.
  Window window() const;

  void noteCalls(std::uint32_t count, std::chrono::nanoseconds total);

  /// Nothing has finished while a call ran for this long.
  void noteStall(std::chrono::nanoseconds length);

  /// Whether some call has been running for long. Its lane must not fill the window.
  void setHasLongCall(bool has) { hasLongCall_ = has; }

  /// A lane's read-ahead was wasted, so it grows back only as calls follow.
  void noteCut() { callsSinceCut_ = 0; }

  /// Whether results come so thick that collecting them each millisecond beats being woken for each.
  bool resultsComeOften() const;

  /// Whether a full read-ahead lasts through such a millisecond.
  bool readAheadLasts() const;

  bool limitsRate() const { return interval_ != interval_.zero(); }

  /// Counts a delivery against the rate limit, and returns how long the next must wait.
  std::chrono::nanoseconds admit(platform::Instant now);

 private:
  std::uint32_t instances_ = 1;
  std::chrono::nanoseconds interval_{0};
  platform::Instant nextAdmission_;
  std::optional<std::chrono::nanoseconds> callTime_;
  std::uint64_t callsSinceCut_ = UINT32_MAX;
  bool hasLongCall_ = false;
};

}  // namespace roost::runtime
