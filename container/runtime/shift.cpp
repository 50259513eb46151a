#include "runtime/shift.hpp"

#include "config/units.hpp"
#include "runtime/blame.hpp"

#include <algorithm>

namespace roost::runtime {
namespace {

using namespace std::chrono_literals;

constexpr Duration shortestWatch = 10ms;
constexpr Duration longestWatch = 100ms;
constexpr Duration idleWatch = 2s;
constexpr Duration leastPatience = 10s;  // with a worker that answers nothing and runs nothing
constexpr int idleWatchesEndingTrial = 3;
constexpr int idleWatchesBeforeRest = 2;  // a failed call's result comes just before its instance's destructor starts

}  // namespace

Shift::Shift(platform::EventLoop& loop, std::unique_ptr<Worker> worker, std::vector<Handler*> handlers, bool& changed)
    : loop_(loop),
      worker_(std::move(worker)),
      handlers_(std::move(handlers)),
      changed_(changed),
      committedAtStart_(committed()) {
  takeTurns();
  watchLater(shortestWatch);
}

template <class Action>
void Shift::guarded(Action action) {
  if (corrupt_) return;
  try {
    action();
  } catch (const ipc::Corruption& error) {
    corrupt_ = true;
    changed_ = true;
    worker_->condemn(Death::Cause::Corruption,
                     fmt::format("the worker overwrote its shared memory ({})", error.what()));
  }
}

bool Shift::poll(bool dozing) {
  bool more = false;
  guarded([&] {
    for (Handler* handler : handlers_) more |= !(dozing && handler->staysDozing()) && handler->poll();
  });
  if (onTrial_ != nullptr && onTrial_->suspects() == 0 && onTrial_->isIdle()) takeTurns();
  if (worker_->stage() == Worker::Stage::Ended || isDraining()) changed_ |= isOver();
  return more;
}

void Shift::flush() {
  guarded([&] {
    for (Handler* handler : handlers_) handler->pool()->flush();
  });
  if (watchesCalls_ || isIdle()) return;
  idleWatches_ = 0;
  watchLater(shortestWatch);
}

bool Shift::prepareToSleep(bool& dozes) {
  bool may = true;
  guarded([&] {
    for (Handler* handler : handlers_) {
      const std::optional<ipc::ContainerSleep> depth = handler->sleepDepth();
      if (depth) may &= handler->pool()->prepareToSleep(*depth);
      dozes |= depth == ipc::ContainerSleep::Dozing;
    }
  });
  return may;
}

void Shift::regulate() {
  const bool takesNothing = isDraining() || corrupt_ || worker_->stage() == Worker::Stage::Ended;
  for (Handler* handler : handlers_) {
    const bool waitsItsTurn = onTrial_ != nullptr && onTrial_ != handler;
    handler->setGate(takesNothing || waitsItsTurn ? Handler::Gate::Shut
                     : onTrial_ == handler        ? Handler::Gate::SingleFile
                                                  : Handler::Gate::Open);
  }
}

void Shift::takeTurns() {
  const auto next = std::ranges::find_if(handlers_, [](const Handler* handler) { return handler->suspects() != 0; });
  onTrial_ = next != handlers_.end() ? *next : nullptr;
  idleWatches_ = 0;
  regulate();
}

bool Shift::isIdle() const { return std::ranges::all_of(handlers_, &Handler::isIdle); }

std::uint64_t Shift::committed() const {
  std::uint64_t sum = 0;
  for (const Handler* handler : handlers_) sum += handler->committed();
  return sum;
}

void Shift::watchLater(Duration delay) {
  watchInterval_ = delay;
  watchesCalls_ = delay <= longestWatch;
  watch_ = loop_.after(delay, [this] { watch(); });
}

void Shift::watch() {
  const bool progressed = std::exchange(committedAtWatch_, committed()) != committed();
  bool runsPluginCode = false;
  bool mayRunSome = false;  // unasked: to retire an instance, or to try a constructor again
  if (worker_->stage() != Worker::Stage::Ended && !worker_->isCondemned()) {
    guarded([&] {
      const platform::Instant now = platform::steadyTime();
      for (std::size_t index = 0; index < handlers_.size(); ++index) {
        Worker::Member& member = worker_->members()[index];
        runsPluginCode |= checkTimes(member, *handlers_[index], now);
        mayRunSome |= member.pool->instanceCount() != 1;
      }
    });
    checkMemory();
  }

  // Suspects may have gone to another consumer, or expired.
  idleWatches_ = isIdle() && !progressed ? idleWatches_ + 1 : 0;
  if (onTrial_ != nullptr && idleWatches_ >= idleWatchesEndingTrial) {
    onTrial_->setSuspects(0);
    takeTurns();
  }

  const bool limitsMemory = worker_->version()->descriptor.memoryLimit != 0;
  if (idleWatches_ < idleWatchesBeforeRest || runsPluginCode || onTrial_ != nullptr) {
    watchLater(progressed || limitsMemory ? shortestWatch : std::min(watchInterval_ * 3 / 2, longestWatch));
  } else if (limitsMemory || mayRunSome) {
    watchLater(idleWatch);
  } else {
    watchesCalls_ = false;
  }
}

/// Returns whether one of its threads is in the plugin's code.
bool Shift::checkTimes(Worker::Member& member, Handler& handler, platform::Instant now) {
  RemotePool& pool = *member.pool;
  if (!pool.isIntact()) throw ipc::Corruption("a guard is damaged");
  pool.look(now);
  const std::chrono::nanoseconds quiet = handler.isIdle() ? 0ns : handler.watch(now);
  if (worker_->isDebugged()) return false;

  const config::Handler& settings = member.settings;
  const Task* late = nullptr;
  bool runsAnything = false;
  for (const Task& task : pool.tasks()) {
    if (!task.runsPluginCode()) continue;
    runsAnything = true;
    const bool isCall = task.activity == ipc::Activity::Calling;
    const Duration limit = isCall ? settings.timeout : startTimeoutOf(settings);
    if (std::chrono::duration_cast<Duration>(now - task.seenSince) < limit) continue;
    if (isCall) member.overdue.push_back(task.delivery());
    if (isCall || late == nullptr) late = &task;
  }
  if (!member.overdue.empty()) {
    worker_->condemn(Death::Cause::Timeout,
                     "the call passed its timeout of " + config::formatDuration(settings.timeout), late->thread);
  } else if (late != nullptr) {
    const char* const what = late->activity == ipc::Activity::Constructing ? "constructor"
                             : late->activity == ipc::Activity::Destroying ? "destructor"
                                                                           : "clean-up";
    worker_->condemn(Death::Cause::Stuck,
                     fmt::format("the {} of {} did not return within {} (start_timeout)", what, settings.name,
                                 config::formatDuration(startTimeoutOf(settings))),
                     late->thread);
  } else if (!runsAnything && std::chrono::duration_cast<Duration>(quiet) > std::max(settings.timeout, leastPatience)) {
    worker_->condemn(Death::Cause::Stuck, "the worker stopped answering");
  }
  return runsAnything;
}

void Shift::checkMemory() {
  const std::uint64_t limit = worker_->version()->descriptor.memoryLimit;
  if (limit == 0) return;
  const std::uint64_t used = worker_->memoryBytes();
  if (used > limit && !std::exchange(overMemory_, true)) {
    log::write(log::Level::Warning, {.library = worker_->version()->library}, overMemoryReason() + "; replacing it");
    changed_ = true;
  }
  // Running calls may finish first, unless they go on growing.
  if (used / 2 > limit) worker_->condemn(Death::Cause::Memory, overMemoryReason());
}

std::string Shift::overMemoryReason() const {
  return "the worker passed its memory_limit of " + config::formatSize(worker_->version()->descriptor.memoryLimit);
}

void Shift::drain(Urgency urgency, Duration timeout) {
  const platform::Instant end = platform::steadyTime() + timeout;
  if (!drainEnd_ || end < *drainEnd_) {
    drainEnd_ = end;
    drainDeadline_ = loop_.after(timeout, [this] { onDrainTimeout(); });
    regulate();
  }
  if (urgency == Urgency::Interrupting && !std::exchange(interrupting_, true)) {
    for (Handler* handler : handlers_) handler->pool()->requestStop();
  }
}

void Shift::onDrainTimeout() {
  drainTimedOut_ = true;
  changed_ = true;
  if (!interrupting_) return worker_->condemn(Death::Cause::Memory, overMemoryReason());
  if (worker_->stage() != Worker::Stage::Ended) {
    log::write(log::Level::Warning, {.library = worker_->version()->library},
               "calls are still unfinished after drain_timeout; rolling them back");
  }
  worker_->condemn(Death::Cause::Dismissal, "the container has withdrawn this worker");
}

bool Shift::isOver() {
  if (worker_->stage() != Worker::Stage::Ended) return isDraining() && isIdle() && !worker_->isCondemned();
  bool unfinished = false;
  guarded([&] {
    for (Handler* handler : handlers_) {
      while (handler->poll()) continue;
      unfinished |= handler->waitsForRoom();
    }
  });
  return !unfinished || corrupt_ || drainTimedOut_;
}

std::unique_ptr<Worker> Shift::conclude(bool& inCall) {
  inCall = settleOutstanding(*worker_, handlers_, {.corrupt = corrupt_, .onTrial = onTrial_ != nullptr});
  return std::move(worker_);
}

}  // namespace roost::runtime
