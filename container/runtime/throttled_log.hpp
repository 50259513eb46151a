// The log as a source that may flood sees it: past a rate, lines are dropped and then counted in one. Broker thread
// only.
#pragma once

#include "platform/event_loop.hpp"
#include "platform/log.hpp"

namespace roost::runtime {

class ThrottledLog {
 public:
  struct Rate {
    double linesPerSecond;
    double burst;
  };

  /// `what` names the lines in the count: "lines of output".
  ThrottledLog(platform::EventLoop& loop, std::string library, std::string what, Rate rate);
  ~ThrottledLog() { reportDropped(); }

  /// Returns whether a line may be written now; if not, it is counted as dropped.
  bool admit();
  void countDropped(std::uint64_t lines);

 private:
  void reportDropped();

  platform::EventLoop& loop_;
  std::string library_;
  std::string what_;
  Rate rate_;
  double allowance_;
  platform::Instant refilled_ = platform::steadyTime();
  std::uint64_t dropped_ = 0;
  platform::EventLoop::Handle report_;
};

}  // namespace roost::runtime
