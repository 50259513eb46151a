// The worker's end of a handler's rings: hands out deliveries so that each lane runs one at a time in order, and
// publishes results. One thread at a time, which the pool's lock ensures.
#pragma once

#include "host/group_state.hpp"
#include "ipc/channel.hpp"

#include <deque>
#include <list>

namespace roost::worker {

struct Lane {
  bool running = false;
  bool broken = false;            // one failed or was returned, so all are until the lane starts again
  std::list<std::string> parked;  // records that arrived while it was running
};

/// One delivery in an instance's hands.
struct Job {
  std::string record;
  ipc::Delivery delivery;  // views into `record`
  Lane* lane = nullptr;
  host::GroupState* state = nullptr;
};

class Desk {
 public:
  Desk(const ipc::Channel& channel, int wakeup);

  /// Fills `job` with the next delivery that may run. Whoever ran a job comes back with it, and keeps its lane for as
  /// long as deliveries are parked there.
  bool take(Job& job);

  /// Waits while the ring is full.
  void finish(Job& job, const ipc::Result& result);

  /// Returns every delivery that has not started.
  void recall();

  /// Whether anything waits on the ring.
  bool hasWork() { return deliveries_.hasBytes(); }
  std::uint64_t waitingCount() const;
  std::uint64_t takenCount() const { return taken_; }

  /// Whether the last `finish` had to wait for room.
  bool hasWaited() const { return waited_; }

  /// Call it on running out of work, as the container may be dozing.
  void wakeContainer() { wakeContainerFrom(ipc::ContainerSleep::Dozing); }

 private:
  bool readRing(std::string& record);
  bool takeParked(Job& job);
  bool mayRun(Job& job);
  void giveBack(const ipc::Delivery& delivery);
  void returnParked(Lane& lane);
  void publish(const ipc::Result& result);
  void wakeContainerFrom(ipc::ContainerSleep depth);

  const ipc::Orders& orders_;
  ipc::Reports& reports_;
  int wakeup_;
  ipc::RingReader deliveries_;
  ipc::RingWriter results_;
  std::uint64_t taken_ = 0;
  bool waited_ = false;
  std::deque<Lane> lanes_;               // by number; growing moves none
  std::deque<host::GroupState> states_;  // likewise
};

}  // namespace roost::worker
