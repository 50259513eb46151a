// The two clocks, for any thread.
#pragma once

#include <roost/message.hpp>

#include <chrono>

namespace roost::platform {

using Instant = std::chrono::steady_clock::time_point;

/// For times that are stored or shown.
inline Timestamp wallTime() { return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now()); }

/// For timeouts and measurements.
inline Instant steadyTime() { return std::chrono::steady_clock::now(); }

}  // namespace roost::platform
