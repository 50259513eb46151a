#include "runtime/pacer.hpp"

#include <algorithm>

namespace roost::runtime {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::nanoseconds readAheadTime = 3ms;  // outlasts the container's doze, with time to refill
constexpr std::int64_t maxReadAhead = 2048;
constexpr std::chrono::nanoseconds timerSlack = 2ms;

}  // namespace

Pacer::Pacer(std::uint32_t instances, const std::optional<config::RateLimit>& rateLimit) : instances_(instances) {
  if (rateLimit) interval_ = std::max(std::chrono::nanoseconds(rateLimit->period) / rateLimit->calls, 1ns);
}

Window Pacer::window() const {
  if (!callTime_) return {instances_, 1};
  std::int64_t ahead = std::min(readAheadTime * instances_ / *callTime_, maxReadAhead);
  if (limitsRate()) ahead = std::min(ahead, readAheadTime / interval_);  // or calls would bunch up after a slow one
  const std::int64_t share = instances_ == 1 ? ahead : ahead / (hasLongCall_ ? instances_ : 2);
  const std::int64_t aheadInLane =
      std::min({readAheadTime / *callTime_, share, static_cast<std::int64_t>(callsSinceCut_)});
  return {instances_ + static_cast<std::uint32_t>(ahead), 1 + static_cast<std::uint32_t>(aheadInLane)};
}

void Pacer::noteCalls(std::uint32_t count, std::chrono::nanoseconds total) {
  callsSinceCut_ += count;
  // A large batch says more than a small one, but even that counts for a quarter.
  const std::chrono::nanoseconds mean = total / count;
  const std::int64_t weight = std::min<std::uint32_t>(count, 64);
  callTime_ = std::max((callTime_.value_or(mean) * 3 + mean * weight) / (3 + weight), 1ns);
}

void Pacer::noteStall(std::chrono::nanoseconds length) { callTime_ = std::max(callTime_.value_or(length), length); }

bool Pacer::resultsComeOften() const { return callTime_ && *callTime_ * 2 < 1ms * instances_; }

bool Pacer::readAheadLasts() const { return callTime_ && *callTime_ * maxReadAhead >= readAheadTime; }

std::chrono::nanoseconds Pacer::admit(platform::Instant now) {
  // Timers cannot space very frequent deliveries, so those may catch up in small bursts.
  const std::chrono::nanoseconds credit = interval_ < timerSlack ? timerSlack : 0ns;
  nextAdmission_ = std::max(nextAdmission_, now - credit) + interval_;
  return std::max(nextAdmission_ - now, 0ns);
}

}  // namespace roost::runtime
