// A worker's time in service: its handlers take deliveries, its calls are timed, and at its end each outstanding
// delivery is settled, with the blame for a death put on the guilty one alone. Broker thread only.
#pragma once

#include "runtime/handler.hpp"
#include "runtime/worker.hpp"

namespace roost::runtime {

class Shift {
 public:
  /// `handlers` are attached to the worker's members, in their order, and outlive the shift. `changed` is set when it
  /// has drained, and when the worker has passed its memory limit.
  Shift(platform::EventLoop& loop, std::unique_ptr<Worker> worker, std::vector<Handler*> handlers, bool& changed);

  const Worker& worker() const { return *worker_; }

  /// `dozing` says that a doze has yet to end.
  bool poll(bool dozing);
  void flush();

  /// Returns false if there is work. Sets `dozes` if the container must look again within a millisecond.
  bool prepareToSleep(bool& dozes);

  /// Passes news of constructors, or of the worker's end, to the handlers.
  void regulate();

  enum class Urgency {
    Patient,      // running calls are not told
    Interrupting  // they are asked to stop, and if they fail it costs nothing
  };

  /// Lets no call start, and kills the worker if some are still running after `timeout`.
  void drain(Urgency urgency, Duration timeout);
  bool isDraining() const { return drainEnd_.has_value(); }
  bool isOverMemory() const { return overMemory_; }

  /// Whether it has drained, or its worker has died and the finished calls are committed.
  bool isOver();

  /// Whether any call has committed.
  bool wasProductive() const { return committed() != committedAtStart_; }

  /// Once it is over, settles what is outstanding, detaches the handlers and hands the worker back. Returns through
  /// `inCall` whether a death may have been a call's doing.
  std::unique_ptr<Worker> conclude(bool& inCall);

 private:
  template <class Action>
  void guarded(Action action);
  bool isIdle() const;
  std::uint64_t committed() const;
  void takeTurns();
  void watch();
  void watchLater(Duration delay);
  bool checkTimes(Worker::Member& member, Handler& handler, platform::Instant now);
  void checkMemory();
  void onDrainTimeout();
  std::string overMemoryReason() const;

  platform::EventLoop& loop_;
  std::unique_ptr<Worker> worker_;
  std::vector<Handler*> handlers_;
  bool& changed_;
  std::uint64_t committedAtStart_;
  bool corrupt_ = false;
  bool overMemory_ = false;

  Handler* onTrial_ = nullptr;  // the one that is running its suspects, while the others wait
  int idleWatches_ = 0;

  Duration watchInterval_{};
  platform::EventLoop::Handle watch_;
  bool watchesCalls_ = false;
  std::uint64_t committedAtWatch_ = 0;

  std::optional<platform::Instant> drainEnd_;
  bool interrupting_ = false;
  bool drainTimedOut_ = false;
  platform::EventLoop::Handle drainDeadline_;
};

}  // namespace roost::runtime
