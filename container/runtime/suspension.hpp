// Whether a handler is suspended because what it depends on is down, and when to probe it. It has no clock.
#pragma once

#include "broker/retry_rules.hpp"
#include "config/descriptor.hpp"

#include <algorithm>
#include <set>

namespace roost::runtime {

class Suspension {
 public:
  Suspension() = default;
  Suspension(const broker::RetryPolicy& retry, std::uint32_t suspendAfter) : retry_(retry), after_(suspendAfter) {}

  bool isActive() const { return phase_ != Phase::None; }
  const std::string& reason() const { return reason_; }

  /// How many deliveries may be outstanding while it is active.
  std::uint32_t probeWidth() const { return phase_ == Phase::Probing ? width_ : 0; }

  /// Counts a failure towards suspend_after. Returns whether to treat it as Unavailable.
  bool blamesOutage(std::string_view messageId) {
    if (after_ == 0) return false;
    if (failedInARow_.size() < after_) failedInARow_.emplace(messageId);
    return failedInARow_.size() == after_;
  }

  /// Returns the wait before the next probe, or nothing if a wait is already under way.
  std::optional<Duration> suspend(std::string reason) {
    reason_ = std::move(reason);
    if (phase_ == Phase::Waiting) return std::nullopt;
    backOff_ = broker::probeDelay(retry_, isActive() ? std::optional(backOff_) : std::nullopt);
    // Where the outage is only a guess, the messages at the front may be bad ones: each probe reaches one further.
    const bool guessed = after_ != 0 && failedInARow_.size() == after_;
    width_ = guessed ? std::min(std::max(width_, after_) + 1, widestProbe) : 1;
    phase_ = Phase::Waiting;
    return backOff_;
  }

  void probe() {
    phase_ = Phase::Probing;
    probed_ = true;
  }

  /// Returns whether that ends a suspension. A call that began before it proves nothing.
  bool noteSuccess() {
    if (isActive() && !probed_) return false;
    if (!failedInARow_.empty()) failedInARow_.clear();
    width_ = 0;
    probed_ = false;
    return std::exchange(phase_, Phase::None) != Phase::None;
  }

 private:
  enum class Phase { None, Waiting, Probing };
  static constexpr std::uint32_t widestProbe = 1024;

  broker::RetryPolicy retry_;
  std::uint32_t after_ = 0;
  Phase phase_ = Phase::None;
  bool probed_ = false;
  std::uint32_t width_ = 0;
  Duration backOff_{};
  std::string reason_;
  std::set<std::string, std::less<>> failedInARow_;
};

}  // namespace roost::runtime
