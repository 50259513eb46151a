// One handler's instances, each on a thread of its own. While calls are short, one instance does them all, whatever the
// pool's size. A manager thread, which never runs plugin code, wakes or makes more when work waits behind a call, and
// returns read-ahead when the container asks. The worker's main thread owns the pool.
#pragma once

#include "ipc/control.hpp"
#include "platform/clock.hpp"
#include "worker/environment.hpp"
#include "worker/seat.hpp"

#include <condition_variable>
#include <thread>

namespace roost::worker {

class Pool {
 public:
  /// Starts constructing the first instance.
  Pool(const ipc::PoolSetup& setup, const host::Declaration& declaration, int memory, const Uplink& uplink);

  /// Waits for running calls and for the instances' destructors.
  ~Pool();

  /// Waits for the first constructor. Throws std::runtime_error if it threw and the setup does not allow that.
  void awaitFirstInstance();

  /// Starts the ending that the destructor waits for.
  void close();

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Sleeper {
    std::condition_variable wakeup;
    bool woken = false;
  };

  // On an instance's thread:
  void serve(std::uint32_t slot);
  void work(Seat& seat, Lock& lock);
  bool equip(Seat& seat, Lock& lock);
  void noteConstruction(const host::ConstructionError* error);
  bool run(Seat& seat, Job& job, Lock& lock, bool backToBack);
  void listen(Lock& lock);
  bool rest(Lock& lock);

  // On the manager's:
  void manage();

  // On any, under the lock:
  bool callsAreSlow() const;
  bool isSaturated() const { return working_ == setup_.instances; }
  bool recruit();
  void stopWorking();
  void startThread();

  const ipc::PoolSetup setup_;
  const Uplink uplink_;
  const ipc::Channel channel_;
  Environment environment_;
  const Blueprint blueprint_;

  std::mutex mutex_;
  Desk desk_;
  bool closing_ = false;
  int slowness_;
  const Seat* lastTaker_ = nullptr;

  // Each thread is working, listening to the container's bell, resting, or on its way out.
  std::uint32_t working_ = 0;
  std::uint32_t arriving_ = 0;  // of those working, how many have yet to look for their first job
  bool listening_ = false;
  bool listenerCalled_ = false;
  std::vector<Sleeper*> resting_;  // the latest last, so that the earliest can retire
  std::vector<std::uint32_t> freeSlots_;
  std::vector<std::thread> threads_;  // by slot

  bool triedFirst_ = false;
  std::optional<std::string> firstFailure_;
  std::uint32_t instances_ = 0;
  std::chrono::milliseconds constructionBackOff_{0};
  platform::Instant constructAfter_;
  std::condition_variable changed_;  // triedFirst_ or closing_

  bool managerWatches_ = false;  // it looks again soon without being rung
  std::thread manager_;
};

}  // namespace roost::worker
