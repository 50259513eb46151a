// Tells systemd how the service is doing. Under any other parent it does nothing. Broker thread only.
#pragma once

#include "platform/event_loop.hpp"

namespace roost::server {

class ServiceManager {
 public:
  /// Feeds the watchdog from the loop, so that a loop that hangs is noticed.
  explicit ServiceManager(platform::EventLoop& loop);

  static void ready();
  static void reloading();
  static void stopping();

 private:
  void feedWatchdog(std::chrono::microseconds interval);

  platform::EventLoop& loop_;
  platform::EventLoop::Handle watchdog_;
};

}  // namespace roost::server
