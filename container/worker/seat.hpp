// One thread's place in a pool: its instance, and the slot that shows the container what it is doing. Only that thread
// uses it, and never under the pool's lock, since all of this runs plugin code.
#pragma once

#include "host/instance.hpp"
#include "worker/desk.hpp"
#include "worker/last_words.hpp"

namespace roost::worker {

/// What all the instances of a handler are made from.
struct Blueprint {
  const host::Declaration& declaration;
  host::Binding binding;
  std::string whyNoState;
  host::Environment& environment;
  const ipc::Channel& channel;
};

class Seat {
 public:
  Seat(const Blueprint& blueprint, ipc::Slot& slot);
  ~Seat();

  bool hasInstance() const { return instance_.has_value(); }

  /// Throws host::ConstructionError.
  void construct();
  void destroy();
  void settle(std::string_view receipt);

  /// Shows the call in the slot. Unlike the rest it runs under the lock, so that a taken delivery is never unaccounted.
  void announce(const Job& job) { show(ipc::Activity::Calling, static_cast<std::uint64_t>(job.delivery.id)); }

  /// The views last until the next call. `backToBack` says that next to no time has passed since the last one ended,
  /// which saves reading the clock.
  ipc::Result call(const Job& job, bool backToBack);

  void showIdle() { slot_.activity.store(ipc::Activity::Idle, std::memory_order_release); }

 private:
  void show(ipc::Activity activity, std::uint64_t task) {
    slot_.task.store(task, std::memory_order_relaxed);
    slot_.activity.store(activity, std::memory_order_release);
  }
  void leavePlugin(ipc::Activity next);

  const Blueprint& blueprint_;
  ipc::Slot& slot_;
  Witness witness_;
  std::optional<host::Instance> instance_;
  std::chrono::system_clock::time_point lastEnd_;  // the wall clock, as it also stamps what is sent
};

}  // namespace roost::worker
