// The environment of handlers under test: it keeps what they log and count. For any thread.
#pragma once

#include "host/environment.hpp"

#include <map>
#include <mutex>
#include <vector>

namespace roost::harness {

class Recorder : public host::Environment {
 public:
  void log(const host::LogLine& line) override {
    const std::scoped_lock lock(mutex_);
    lines_.emplace_back(line.text);
  }

  std::atomic<std::uint64_t>& counter(std::string_view handler, std::string_view name) override {
    const std::scoped_lock lock(mutex_);
    return counters_[{std::string(handler), std::string(name)}];
  }

  /// Never waits: a test's time is virtual.
  bool stopRequested(std::chrono::milliseconds /*wait*/) override { return stopping_; }
  void requestStop() { stopping_ = true; }

  std::vector<std::string> lines() {
    const std::scoped_lock lock(mutex_);
    return lines_;
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> lines_;
  std::map<std::pair<std::string, std::string>, std::atomic<std::uint64_t>> counters_;
  std::atomic<bool> stopping_ = false;
};

}  // namespace roost::harness
