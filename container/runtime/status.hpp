// What the runtime is doing at one moment, for status and metrics. Counters start at zero when a handler's name is
// first bound, and carry on across redeploys.
#pragma once

#include <roost/message.hpp>

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace roost::runtime {

/// The durations of calls. Short calls are sampled, so the counts are estimates; they add up to the calls made.
struct LatencyHistogram {
  /// The upper bound of each bucket but the last, which has none.
  static constexpr std::array<double, 15> boundsSeconds{1e-6, 1e-5, 1e-4, 2.5e-4, 1e-3, 2.5e-3, 5e-3, 1e-2,
                                                        5e-2, 0.1,  0.5,  1,      5,    30,     300};
  std::array<std::uint64_t, boundsSeconds.size() + 1> counts{};  // not cumulative
  double sumSeconds = 0;
};

struct HandlerError {
  Timestamp time;
  std::string messageId;  // empty when no message was involved
  std::string reason;     // for a crash, followed by a stack trace on further lines
};

struct HandlerCounts {
  std::uint64_t calls = 0;
  std::uint64_t committed = 0;
  std::uint64_t failed = 0;  // calls that cost an attempt or were rejected
  std::uint64_t retried = 0;
  std::uint64_t deadLettered = 0;
  std::uint64_t timeouts = 0;
  std::uint64_t crashes = 0;
};

enum class HandlerState { Starting, Running, Paused, Suspended, Blocked, Draining };

inline std::string_view toString(HandlerState state) {
  constexpr std::array<std::string_view, 6> names{"starting", "running", "paused", "suspended", "blocked", "draining"};
  return names.at(static_cast<std::size_t>(state));
}

struct HandlerStatus {
  std::string name;
  std::string library;
  std::string version;
  std::string provider;
  Destination destination;
  std::string selector;
  bool ordered = false;
  HandlerState state = HandlerState::Starting;
  std::string reason;  // why it is starting, suspended or blocked (its commit waits for room)
  std::uint32_t pool = 0;
  std::uint32_t instances = 0;
  std::uint32_t busy = 0;  // instances in a call
  HandlerCounts counts;
  LatencyHistogram latency;
  std::vector<HandlerError> lastErrors;                        // the newest ten, newest first
  std::vector<std::pair<std::string, std::int64_t>> counters;  // from Context::counter
};

/// Of the newest version seen. When that is Failed, an earlier one may still serve: see DeploymentStatus::version.
enum class DeploymentState { Deploying, Running, Restarting, Failed, Undeployed };

inline std::string_view toString(DeploymentState state) {
  constexpr std::array<std::string_view, 5> names{"deploying", "running", "restarting", "failed", "undeployed"};
  return names.at(static_cast<std::size_t>(state));
}

struct DeploymentStatus {
  std::string library;  // "billing" for deploy/billing.so
  DeploymentState state = DeploymentState::Deploying;
  std::string error;    // why it failed or is restarting
  std::string version;  // the one that serves; empty if none does
  std::optional<Timestamp> since;
  std::vector<std::string> handlers;
  int pid = 0;  // of the worker
  std::uint64_t memoryBytes = 0;
  std::uint64_t restarts = 0;
};

struct Status {
  std::vector<HandlerStatus> handlers;
  std::vector<DeploymentStatus> deployments;
};

}  // namespace roost::runtime
