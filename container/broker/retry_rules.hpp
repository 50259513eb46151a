// What follows from a handler's retry settings, the same in the container and in the test kit. Pure, for any thread.
#pragma once

#include "broker/types.hpp"

#include <algorithm>

namespace roost::broker {

/// Sets the delays that are given; one that is not makes way for the other. False if the two given contradict.
[[nodiscard]] inline bool setDelays(RetryPolicy& retry, std::optional<Duration> delay, std::optional<Duration> most) {
  retry.delay = delay.value_or(std::min(retry.delay, most.value_or(retry.delay)));
  retry.delayMax = most.value_or(std::max(retry.delayMax, retry.delay));
  return retry.delay <= retry.delayMax;
}

/// How long a suspended handler waits for its next probe, given the wait before the last one, if there was one.
inline Duration probeDelay(const RetryPolicy& retry, std::optional<Duration> last) {
  constexpr Duration shortest{10};
  return std::max(last ? std::min(2 * *last, retry.delayMax) : retry.delay, shortest);
}

}  // namespace roost::broker
