// A handler's statistics, which outlast its workers. Broker thread only.
#pragma once

#include "runtime/remote_pool.hpp"
#include "runtime/status.hpp"

#include <deque>
#include <map>

namespace roost::runtime {

class Tally {
 public:
  HandlerCounts counts;

  void noteCall(std::chrono::nanoseconds duration) {
    ++counts.calls;
    const double seconds = std::chrono::duration<double>(duration).count();
    std::size_t bucket = 0;
    while (bucket < LatencyHistogram::boundsSeconds.size() && seconds > LatencyHistogram::boundsSeconds[bucket])
      ++bucket;
    ++latency_.counts[bucket];
    latency_.sumSeconds += seconds;
  }

  void noteError(std::string_view messageId, std::string_view reason) {
    if (errors_.size() == keptErrors) errors_.pop_back();
    errors_.push_front({platform::wallTime(), std::string(messageId), std::string(reason)});
  }

  /// Call it as the pool goes.
  void keepCounters(const RemotePool& pool) { addCounters(pool, counters_); }

  void describe(HandlerStatus& status, const RemotePool* pool) const {
    status.counts = counts;
    status.latency = latency_;
    status.lastErrors.assign(errors_.begin(), errors_.end());
    Counters counters = counters_;
    if (pool != nullptr) addCounters(*pool, counters);
    status.counters.assign(counters.begin(), counters.end());
  }

 private:
  using Counters = std::map<std::string, std::uint64_t>;
  static constexpr std::size_t keptErrors = 10;
  static constexpr std::size_t keptCounters = 4 * ipc::Reports::maxCounters;

  static void addCounters(const RemotePool& pool, Counters& sums) {
    for (const auto& [name, value] : pool.counters()) {
      if (sums.size() < keptCounters || sums.contains(name)) sums[name] += value;
    }
  }

  LatencyHistogram latency_;
  std::deque<HandlerError> errors_;
  Counters counters_;
};

}  // namespace roost::runtime
