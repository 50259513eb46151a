#include "server/service_manager.hpp"

#include <systemd/sd-daemon.h>

namespace roost::server {

ServiceManager::ServiceManager(platform::EventLoop& loop) : loop_(loop) {
  std::uint64_t microseconds = 0;
  if (sd_watchdog_enabled(0, &microseconds) > 0) feedWatchdog(std::chrono::microseconds(microseconds / 3));
}

void ServiceManager::feedWatchdog(std::chrono::microseconds interval) {
  sd_notify(0, "WATCHDOG=1");
  watchdog_ = loop_.after(interval, [this, interval] { feedWatchdog(interval); });
}

void ServiceManager::ready() { sd_notify(0, "READY=1"); }

void ServiceManager::reloading() {
  const auto now = std::chrono::duration_cast<std::chrono::microseconds>(platform::steadyTime().time_since_epoch());
  sd_notify(0, ("RELOADING=1\nMONOTONIC_USEC=" + std::to_string(now.count())).c_str());
}

void ServiceManager::stopping() { sd_notify(0, "STOPPING=1"); }

}  // namespace roost::server
