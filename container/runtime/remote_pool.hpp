// The container's end of one pool in a worker: sends it deliveries, reads its results, and watches its threads.
// Broker thread only. Members that read shared memory throw ipc::Corruption.
#pragma once

#include "ipc/channel.hpp"
#include "platform/clock.hpp"
#include "runtime/in_flight.hpp"
#include "runtime/state_copies.hpp"

namespace roost::runtime {

/// What one thread of a pool is doing.
struct Task {
  ipc::Activity activity = ipc::Activity::Idle;
  std::uint64_t number = 0;
  int thread = 0;
  platform::Instant seenSince;  // it began no later

  ipc::DeliveryId delivery() const { return static_cast<ipc::DeliveryId>(number); }
  bool runsPluginCode() const { return activity != ipc::Activity::Idle && activity != ipc::Activity::Publishing; }
};

class RemotePool {
 public:
  RemotePool(int memory, std::size_t offset, std::uint32_t instances);

  InFlight& inFlight() { return inFlight_; }
  const InFlight& inFlight() const { return inFlight_; }

  void deliver(const Delivery& delivery, const Feed& feed);
  void deliverReceipt(std::string_view receipt);

  /// Whether it should be sent nothing more for now.
  bool isCongested() const {
    return deliveries_.hasBacklog() ||
           (inFlight_.bytes() > maxReadAheadBytes && inFlight_.outstandingCount() >= size());
  }

  /// Shows the worker what has been delivered, and wakes it if need be.
  void flush() {
    if (unflushed_) publish();
  }

  /// The next result, or null. It stays the next until `popResult`.
  const ipc::Result* peekResult();
  void popResult() { hasResult_ = false; }

  /// Gives the worker the room of the results read.
  void releaseResults();

  std::string_view groupOf(const InFlight::Entry& entry) const { return states_.groupOf(entry.stateCopy); }

  /// As InFlight::cutBehind.
  std::vector<InFlight::Entry> cutBehind(InFlight::Entry& entry);

  /// Removes an entry that the feed no longer has outstanding.
  void forget(InFlight::Entry& entry, const Feed* feed);

  /// The feed has gone, with all that was outstanding.
  void cancelAll();

  /// Says how deeply the container will sleep. Returns false if it should not, as there is work.
  bool prepareToSleep(ipc::ContainerSleep depth);

  /// Whether the worker has not asked for attention since the container began to doze.
  bool letsDoze() const { return sleeping_ && channel_.reports().containerSleep == ipc::ContainerSleep::Dozing; }

  /// Asks for the deliveries that have not started.
  void recall();

  /// While it is closed, no call starts.
  void setClosed(bool closed);
  void requestStop();

  /// Brings `tasks` up to date.
  void look(platform::Instant now);
  std::span<const Task> tasks() const { return tasks_; }
  bool isIntact() const { return channel_.guardsHold(); }

  std::uint32_t size() const { return static_cast<std::uint32_t>(tasks_.size()); }
  std::uint32_t instanceCount() const;
  std::uint32_t busyCount() const;
  std::vector<std::pair<std::string, std::uint64_t>> counters() const;

  /// Why the latest constructor threw; empty once one has succeeded.
  std::string constructorError;

 private:
  static constexpr std::size_t maxReadAheadBytes = 8 << 20;

  void closeState(const InFlight::Entry& entry, const Feed* feed);
  void publish();

  ipc::Channel channel_;
  ipc::RingWriter deliveries_;
  ipc::RingReader results_;
  InFlight inFlight_;
  StateCopies states_;
  std::string record_;
  ipc::Result result_;  // views into record_
  bool hasResult_ = false;
  std::vector<Task> tasks_;
  std::uint64_t deliveryCount_ = 0;
  bool unflushed_ = false;
  bool closed_ = false;
  bool sleeping_ = false;
};

}  // namespace roost::runtime
