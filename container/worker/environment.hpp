// What a worker gives to one handler's instances: the log, counters and the stop token. For any thread.
#pragma once

#include "host/environment.hpp"
#include "ipc/channel.hpp"

#include <mutex>

namespace roost::worker {

/// A worker's ways to the container, besides the rings.
struct Uplink {
  int socket = -1;
  int wakeup = -1;  // an eventfd
  bool foreground = false;
};

class Environment final : public host::Environment {
 public:
  Environment(const Uplink& uplink, const ipc::Channel& channel) : uplink_(uplink), channel_(channel) {}

  void log(const host::LogLine& line) override;
  std::atomic<std::uint64_t>& counter(std::string_view handler, std::string_view name) override;
  bool stopRequested(std::chrono::milliseconds wait) override;

 private:
  Uplink uplink_;
  const ipc::Channel& channel_;
  std::mutex countersMutex_;
  std::uint32_t counterCount_ = 0;
};

}  // namespace roost::worker
