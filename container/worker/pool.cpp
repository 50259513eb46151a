#include "worker/pool.hpp"

#include <algorithm>

namespace roost::worker {
namespace {

using namespace std::chrono_literals;

// Calls count as slow, and so worth a thread each, after two that took this long, until enough short ones follow. One
// is not enough: any call can be preempted.
constexpr auto slowCall = 5us;
constexpr int slowCallWeight = 4;
constexpr int slowFrom = 6;
constexpr int maxSlowness = 16;

constexpr auto watchInterval = 1ms;
constexpr std::chrono::milliseconds firstBackOff = 50ms;
constexpr std::chrono::milliseconds longestBackOff = 10s;

/// Releases a lock for the rest of a scope.
class Unlocked {
 public:
  explicit Unlocked(std::unique_lock<std::mutex>& lock) : lock_(lock) { lock_.unlock(); }
  ~Unlocked() { lock_.lock(); }

 private:
  std::unique_lock<std::mutex>& lock_;
};

}  // namespace

Pool::Pool(const ipc::PoolSetup& setup, const host::Declaration& declaration, int memory, const Uplink& uplink)
    : setup_(setup),
      uplink_(uplink),
      channel_(memory, setup.channelOffset, setup.instances, ipc::Channel::Side::Worker),
      environment_(uplink, channel_),
      blueprint_{
          declaration, {setup.name, setup.settings, setup.destinations}, setup.whyNoState, environment_, channel_},
      desk_(channel_, uplink.wakeup),
      slowness_(maxSlowness),
      threads_(setup.instances) {
  for (std::uint32_t slot = setup.instances; slot > 0; --slot) freeSlots_.push_back(slot - 1);
  const Lock lock(mutex_);
  startThread();
  manager_ = std::thread([this] { manage(); });
}

Pool::~Pool() {
  close();
  manager_.join();
  for (std::thread& thread : threads_) {
    if (thread.joinable()) thread.join();
  }
}

void Pool::awaitFirstInstance() {
  Lock lock(mutex_);
  changed_.wait(lock, [this] { return triedFirst_; });
  if (firstFailure_) throw std::runtime_error("the constructor of " + setup_.name + " threw: " + *firstFailure_);
}

void Pool::close() {
  const Lock lock(mutex_);
  closing_ = true;
  changed_.notify_all();
  for (Sleeper* sleeper : resting_) sleeper->wakeup.notify_one();
  channel_.reports().instanceBell.ringAnyway();
  channel_.reports().managerBell.ringAnyway();
}

void Pool::serve(std::uint32_t slot) {
  ::pthread_setname_np(::pthread_self(), setup_.name.substr(0, 15).c_str());
  try {
    Seat seat(blueprint_, channel_.slots()[slot]);
    Lock lock(mutex_);
    work(seat, lock);
    if (seat.hasInstance()) --instances_;
  } catch (const ipc::Corruption&) {
    die("overwrote its shared memory");
  }
  const Lock lock(mutex_);
  freeSlots_.push_back(slot);
}

void Pool::work(Seat& seat, Lock& lock) {
  const bool equipped = equip(seat, lock);
  --arriving_;
  if (!equipped) return stopWorking();
  Job job;
  for (bool backToBack = false; !closing_;) {
    if (desk_.take(job)) {
      backToBack = run(seat, job, lock, backToBack);
      if (!seat.hasInstance() && !equip(seat, lock)) break;
      // If another instance took a job during a short call, that one can do them all.
      if (lastTaker_ == &seat || job.lane != nullptr || callsAreSlow() || working_ - arriving_ == 1) continue;
      stopWorking();
      if (desk_.hasWork()) channel_.reports().managerBell.ring();
      if (!rest(lock)) return;
    } else {
      ipc::trim(job.record);
      desk_.wakeContainer();
      stopWorking();
      if (!listening_) {
        listen(lock);
      } else if (!rest(lock)) {
        return;
      }
    }
    backToBack = false;
  }
  stopWorking();
}

/// Returns whether the next call may take this one's end for its start.
bool Pool::run(Seat& seat, Job& job, Lock& lock, bool backToBack) {
  if (job.delivery.id == ipc::DeliveryId::None) {
    const Unlocked unlocked(lock);
    seat.settle(job.delivery.envelope);
    return false;
  }
  lastTaker_ = &seat;
  if (!isSaturated() && (callsAreSlow() || !managerWatches_) && desk_.hasWork()) {
    const bool helped = callsAreSlow() && arriving_ == 0 && recruit();
    if (!managerWatches_) channel_.reports().managerBell.ring();
    backToBack = backToBack && !helped;
  }
  seat.announce(job);
  lock.unlock();
  const ipc::Result result = seat.call(job, backToBack);
  lock.lock();
  desk_.finish(job, result);
  seat.showIdle();
  slowness_ = std::clamp(slowness_ + (result.duration >= slowCall ? slowCallWeight : -1), 0, maxSlowness);

  if (result.kind == ipc::Result::Kind::Failed || result.kind == ipc::Result::Kind::Unavailable) {
    --instances_;
    desk_.wakeContainer();
    const Unlocked unlocked(lock);
    seat.destroy();
    return false;
  }
  return slowness_ == 0 && result.duration < slowCall && !desk_.hasWaited();
}

/// Constructs the seat's instance. Returns false if the thread should end instead.
bool Pool::equip(Seat& seat, Lock& lock) {
  while (!changed_.wait_until(lock, constructAfter_, [this] { return closing_; })) {
    try {
      const Unlocked unlocked(lock);
      seat.construct();
    } catch (const host::ConstructionError& error) {
      noteConstruction(&error);
      if (firstFailure_ || instances_ > 0 || working_ > 1) return false;
      continue;
    }
    ++instances_;
    noteConstruction(nullptr);
    return true;
  }
  return false;
}

void Pool::noteConstruction(const host::ConstructionError* error) {
  if (!triedFirst_ && error != nullptr && setup_.mustConstruct && !error->unavailable()) {
    firstFailure_ = error->what();
  } else if (error != nullptr) {
    constructionBackOff_ = std::clamp(2 * constructionBackOff_, firstBackOff, longestBackOff);
    constructAfter_ = platform::steadyTime() + constructionBackOff_;
    ipc::sendNotice(uplink_.socket, ipc::Notice::Constructor,
                    {setup_.name, std::string("the constructor threw: ") + error->what()});
  } else if (std::exchange(constructionBackOff_, 0ms) != 0ms) {
    ipc::sendNotice(uplink_.socket, ipc::Notice::Constructor, {setup_.name});
  }
  if (!std::exchange(triedFirst_, true)) changed_.notify_all();
}

void Pool::stopWorking() {
  --working_;
  if (!managerWatches_ && setup_.instances > 1) channel_.reports().managerBell.arm();
}

void Pool::listen(Lock& lock) {
  ipc::Bell& bell = channel_.reports().instanceBell;
  const ipc::Bell::Ticket ticket = bell.ticket();
  listening_ = true;
  bell.arm();
  if (!desk_.hasWork()) {
    const Unlocked unlocked(lock);
    bell.wait(ticket);
  }
  bell.disarm();
  listening_ = false;
  if (std::exchange(listenerCalled_, false)) {
    --arriving_;
  } else {
    ++working_;
  }
}

/// Returns false if the instance should retire.
bool Pool::rest(Lock& lock) {
  Sleeper sleeper;
  resting_.push_back(&sleeper);
  const auto isWanted = [&] { return sleeper.woken || closing_; };
  while (!sleeper.wakeup.wait_for(lock, std::chrono::milliseconds(setup_.idleTimeoutMs), isWanted)) {
    if (instances_ > 1) break;
    sleeper.wakeup.wait(lock, isWanted);
  }
  if (sleeper.woken) {
    --arriving_;
  } else {
    std::erase(resting_, &sleeper);
  }
  return sleeper.woken;
}

bool Pool::callsAreSlow() const { return slowness_ >= slowFrom; }

/// Puts one more thread to work, if it can.
bool Pool::recruit() {
  if (listening_ && !listenerCalled_) {
    listenerCalled_ = true;
    channel_.reports().instanceBell.ringAnyway();
  } else if (!resting_.empty()) {
    resting_.back()->woken = true;
    resting_.back()->wakeup.notify_one();
    resting_.pop_back();
  } else {
    if (closing_ || freeSlots_.empty() || platform::steadyTime() < constructAfter_) return false;
    try {
      startThread();
    } catch (const std::system_error&) {
      constructAfter_ = platform::steadyTime() + longestBackOff;  // the system has no more threads; make do
      return false;
    }
    return true;
  }
  ++working_;
  ++arriving_;
  return true;
}

void Pool::startThread() {
  const std::uint32_t slot = freeSlots_.back();
  if (threads_[slot].joinable()) threads_[slot].join();
  threads_[slot] = std::thread([this, slot] { serve(slot); });
  freeSlots_.pop_back();
  ++working_;
  ++arriving_;
}

void Pool::manage() try {
  ipc::Bell& bell = channel_.reports().managerBell;
  std::uint32_t recalls = 0;
  std::uint64_t taken = 0;
  constexpr platform::Instant never = platform::Instant::max();
  platform::Instant stuckSince = never;
  for (Lock lock(mutex_); !closing_;) {
    const ipc::Bell::Ticket ticket = bell.ticket();
    if (const std::uint32_t asked = channel_.orders().recalls; asked != std::exchange(recalls, asked)) desk_.recall();

    if (setup_.instances > 1) bell.arm();
    const bool progressed = std::exchange(taken, desk_.takenCount()) != desk_.takenCount();
    const bool waiting = desk_.hasWork();
    const platform::Instant now = platform::steadyTime();
    if (progressed || stuckSince == never) stuckSince = now;
    const bool stuck = waiting && now - stuckSince >= watchInterval;
    if (stuck || !waiting) stuckSince = never;
    if (stuck) slowness_ = maxSlowness;
    if (waiting && callsAreSlow() && (stuck || arriving_ == 0)) {
      // Doubling fills a large pool quickly when constructors are slow.
      const std::uint64_t wanted = std::min<std::uint64_t>(desk_.waitingCount(), std::max(1u, 2 * arriving_));
      while (arriving_ < wanted && recruit()) continue;
    }

    // Under a stream of short calls, looking at intervals costs less than being rung for each batch.
    const bool canGrow = setup_.instances > 1 && !isSaturated();
    managerWatches_ = canGrow && (waiting || (progressed && !callsAreSlow()));
    if (!canGrow || managerWatches_) bell.disarm();
    std::optional<std::chrono::nanoseconds> limit;
    if (managerWatches_) limit = resting_.empty() && constructAfter_ > now ? 10 * watchInterval : watchInterval;
    const Unlocked unlocked(lock);
    bell.wait(ticket, limit);
  }
} catch (const ipc::Corruption&) {
  die("overwrote its shared memory");
}

}  // namespace roost::worker
