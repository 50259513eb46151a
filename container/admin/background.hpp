// Keeps slow work off the broker's thread, which is the one that calls this.
#pragma once

#include "platform/event_loop.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace roost::admin {

/// Once it is destroyed the loop must not turn again.
class Background {
 public:
  using Task = std::function<void()>;

  explicit Background(platform::EventLoop& loop) : loop_(loop) {}

  /// Runs `work`, which must not throw, on another thread, after earlier work; then `done` on the loop.
  void run(Task work, Task done);

 private:
  void serve(const std::stop_token& stop);

  platform::EventLoop& loop_;
  std::deque<Task> completions_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Task> work_;
  std::jthread thread_;  // started by the first work
};

}  // namespace roost::admin
