// One deployed handler: joins its feed to its pool in the current worker, and acts on each call's outcome. It outlasts
// workers, so that a restart or redeploy loses no subscription, suspension or statistic. Broker thread only.
#pragma once

#include "runtime/pacer.hpp"
#include "runtime/suspension.hpp"
#include "runtime/tally.hpp"
#include "runtime/throttled_log.hpp"

namespace roost::runtime {

class Handler final : private FeedEvents {
 public:
  /// What its library lets it take.
  enum class Gate {
    Open,
    SingleFile,  // one delivery at a time
    Shut
  };

  Handler(platform::EventLoop& loop, std::string library, const config::Handler& settings);

  const config::Handler& settings() const { return settings_; }
  RemotePool* pool() const { return pool_; }

  /// Keeps its feed if that still fits the settings.
  void attach(RemotePool& pool, const config::Handler& settings, Provider& provider);

  /// Gives back all that is outstanding, as seen if `wasSeen` says so, and forgets the pool.
  void detach(const std::function<bool(ipc::DeliveryId)>& wasSeen);

  void setPaused(bool paused);
  void setGate(Gate gate);

  /// Ends the wait of a suspension, for new code or settings that may have cured it.
  void probeNow();

  /// Tells the feed and the pool what may flow now.
  void regulate();

  /// Acts on a bounded number of results. Returns true if more are waiting. Throws ipc::Corruption.
  bool poll();

  /// Whether its results can wait for the end of a doze, though something else has woken the container. Taking them
  /// each time that a sync ends would start another sync, for two or three calls, and take the CPU from the pool.
  bool staysDozing() const { return pool_->letsDoze() && pacer_.readAheadLasts(); }

  /// How deeply the container may sleep, as far as this handler goes; nothing if it need not be woken.
  std::optional<ipc::ContainerSleep> sleepDepth();

  /// Call it at intervals while deliveries are outstanding, after RemotePool::look. Takes back read-ahead that is stuck
  /// behind slow calls, and returns for how long no result has come.
  std::chrono::nanoseconds watch(platform::Instant now);

  bool isIdle() const { return pool_ == nullptr || pool_->inFlight().isEmpty(); }

  bool waitsForRoom() const { return waitingForRoom_; }

  enum class Fate { Crashed, TimedOut };

  /// The call of this delivery has ended its worker: treats it as if it had thrown.
  void charge(ipc::DeliveryId id, Fate fate, std::string_view reason, std::string_view messageId);
  void noteError(std::string_view reason) { tally_.noteError({}, reason); }

  /// Suspects of a death are known again, when they come back, by being redelivered. They are given up for gone, to
  /// another consumer say, once many other messages have come instead.
  void setSuspects(std::uint32_t count) {
    suspects_ = count;
    strangers_ = 0;
  }
  std::uint32_t suspects() const { return suspects_; }

  std::uint64_t committed() const { return tally_.counts.committed; }
  HandlerStatus status() const;

 private:
  void onDelivery(const Delivery& delivery) override;
  void onRoom() override;
  void onSettled(std::string_view receipt) override;
  void onCommitFailed(std::string_view messageId, std::string_view reason, std::optional<Duration> retryIn) override;
  void onClosed(std::string_view reason) override;

  void subscribe();
  void resubscribeLater(std::string_view reason);
  void setHeld(bool held);
  bool lacksInstances() const;

  // In outcomes.cpp:
  bool settle(const ipc::Result& result);
  bool commit(InFlight::Entry& entry, const ipc::Result& result);
  void noteSuccess();
  void fail(InFlight::Entry& entry, const ipc::Result& result, bool followersRan);
  void reject(const InFlight::Entry& entry, const ipc::Result& result);
  void suspend(InFlight::Entry& entry, const ipc::Result& result);
  void giveBack(InFlight::Entry& entry, bool seen);
  void releaseFollowers(InFlight::Entry& entry, bool seen);
  void report(log::Level level, const ipc::Result& result, std::string_view consequence);

  platform::EventLoop& loop_;
  std::string library_;
  config::Handler settings_;
  RemotePool* pool_ = nullptr;
  Provider* provider_ = nullptr;
  std::unique_ptr<Feed> feed_;
  std::string feedError_;  // why there is no usable feed
  platform::EventLoop::Handle resubscription_;

  bool paused_ = false;
  Gate gate_ = Gate::Open;
  std::uint32_t suspects_ = 0;
  std::uint32_t strangers_ = 0;
  Pacer pacer_;
  Window window_;
  bool held_ = false;
  platform::EventLoop::Handle rateWait_;
  Suspension suspension_;
  platform::EventLoop::Handle probeWait_;
  std::string constructorError_;

  bool waitingForRoom_ = false;
  std::string whyFull_;

  std::uint64_t results_ = 0;
  std::uint64_t resultsAtSleep_ = 0;
  std::uint64_t resultsAtWatch_ = 0;
  std::optional<platform::Instant> quietSince_;
  bool recalledWhileQuiet_ = false;

  std::vector<std::string_view> sends_;
  std::vector<GroupChange> changes_;
  Tally tally_;
  ThrottledLog failures_;
};

}  // namespace roost::runtime
