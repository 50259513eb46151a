// Runs what is in a home's deploy folder: supervises one worker for each library and binds its handlers to providers.
// Broker thread only, and that thread must last as long as the workers should: they die with it.
#pragma once

#include "deployment/deployer.hpp"
#include "platform/event_loop.hpp"
#include "runtime/options.hpp"
#include "runtime/status.hpp"

namespace roost::runtime {

class Runtime {
 public:
  /// Starts deploying what the home holds, without waiting for it.
  Runtime(platform::EventLoop& loop, Options options);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  /// Kills any worker that is left.
  ~Runtime();

  /// Commits a bounded number of finished calls. Returns true if more are waiting. Call it before Broker::dispatch.
  bool poll();

  /// Shows workers what has been delivered since the last flush, and wakes those that need it. Call it after dispatch.
  void flush();

  /// Call it last before the loop sleeps. Returns false if the loop should take another turn instead; otherwise a
  /// worker that has something to say wakes the loop.
  bool prepareToSleep();

  /// Stops delivery, lets running calls finish, and ends the workers, all within the drain timeout. Keep the loop
  /// turning until `stopped` is called; the last commits may not be synced by then.
  void stop(std::function<void()> stopped);

  void setDrainTimeout(Duration timeout);

  deployment::Deployer& deployer();
  Status status() const;
  bool hasHandler(std::string_view handler) const;

  /// Does nothing for a name that is not deployed.
  void setPaused(std::string_view handler, bool paused);

  /// Looks at the library's files in the deploy folder now, and calls back once what it found there is serving, has
  /// failed or, if there was nothing, is undeployed. Never calls back from inside this call. Dropping the handle
  /// cancels.
  [[nodiscard]] platform::EventLoop::Handle awaitDeployment(std::string_view library,
                                                            std::function<void(const DeploymentStatus&)> settled);

 private:
  class Supervisor;
  std::unique_ptr<Supervisor> supervisor_;
};

/// Loads a version in a throwaway worker, without constructing anything, and returns what it declares. Blocks, on any
/// thread. Throws std::runtime_error with the reason.
std::vector<config::Declaration> inspect(const deployment::Version& version);

}  // namespace roost::runtime
