// Durations and sizes as people write them. For any thread.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace roost::config {

/// Reads "250ms", "1.5s", "5m", "1h30m", "7d" or "0". Throws std::invalid_argument, saying what is expected.
std::chrono::milliseconds parseDuration(std::string_view text);

/// Reads "512", "512B", "64MiB" or "1.5GB". Throws std::invalid_argument, saying what is expected.
std::uint64_t parseSize(std::string_view text);

/// Rounded for display: "250ms", "1m30s", "2d3h".
std::string formatDuration(std::chrono::milliseconds duration);

/// Rounded for display: "512B", "64MiB", "1.5GiB".
std::string formatSize(std::uint64_t bytes);

}  // namespace roost::config
