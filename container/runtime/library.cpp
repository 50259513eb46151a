#include "runtime/library.hpp"

#include "config/units.hpp"
#include "runtime/binding.hpp"

#include <algorithm>

namespace roost::runtime {
namespace {

using namespace std::chrono_literals;

// Deaths with no commit between them delay the restart, more so when no message is being charged for them.
constexpr int freeDeaths = 3;
constexpr Duration firstRestartWait = 25ms;
constexpr Duration longestWaitAfterCall = 2s;
constexpr Duration longestWait = 30s;
constexpr auto healthyUptime = 1min;

constexpr Duration leastGrace = 200ms;  // for destructors, even when the drain has used up its time

}  // namespace

Library::Library(Surroundings& surroundings, std::string name)
    : surroundings_(surroundings),
      name_(std::move(name)),
      deaths_(surroundings.loop(), name_, "lines about its worker's deaths", {.linesPerSecond = 0.5, .burst = 20}) {}

void Library::offer(deployment::VersionPointer version) { launch(Role::Candidate, std::move(version)); }

void Library::debug(deployment::VersionPointer version, platform::FileDescriptor socket) {
  if (successor_ && successor_->role == Role::Candidate) {
    ipc::sendNotice(socket.get(), ipc::Notice::Failed, {name_ + " is being deployed; try again"});
    return;
  }
  launch(Role::Debugger, std::move(version), std::move(socket));
}

void Library::remove() {
  dropSuccessor("the library was removed");
  deployed_.reset();
  restartWait_.reset();
  const platform::Instant deadline = platform::steadyTime() + surroundings_.options().drainTimeout;
  removeBy_ = std::min(removeBy_.value_or(deadline), deadline);
  changed_ = true;
}

bool Library::poll(bool dozing) {
  const bool more = shift_ && shift_->poll(dozing);
  while (std::exchange(changed_, false)) advance();
  return more;
}

void Library::flush() {
  if (shift_) shift_->flush();
}

bool Library::prepareToSleep(bool& dozes) { return (!shift_ || shift_->prepareToSleep(dozes)) && !changed_; }

/// Takes whatever steps the state of the workers now allows.
void Library::advance() {
  std::erase_if(leaving_, [this](const std::unique_ptr<Worker>& worker) {
    if (worker->stage() != Worker::Stage::Ended) return false;
    const Death& death = worker->death();
    if (death.activity == ipc::Activity::Destroying) log::write(log::Level::Warning, {.library = name_}, death.reason);
    return true;
  });
  if (successor_) prepareSuccessor();
  const bool successorWaits = successor_ && successor_->approval == Successor::Approval::Given;

  if (shift_) {
    const Duration timeout = surroundings_.options().drainTimeout;
    if (removeBy_ || (successorWaits && successor_->role != Role::Restart)) {
      shift_->drain(Shift::Urgency::Interrupting, timeout);
    } else if (successorWaits) {
      shift_->drain(Shift::Urgency::Patient, timeout);
    }
    shift_->regulate();
    if (shift_->isOver()) endShift();
  }
  if (!shift_) {
    if (std::exchange(removeBy_, std::nullopt) || (!deployed_ && !successorWaits)) keepOnly({});
    if (successorWaits) promoteSuccessor();
  }

  const bool needsWorker = !shift_ || shift_->isOverMemory();
  if (needsWorker && deployed_ && !successor_ && !restartWait_) launch(Role::Restart, deployed_);
}

void Library::launch(Role role, deployment::VersionPointer version, platform::FileDescriptor debugger) {
  dropSuccessor("another version took its place");
  changed_ = true;
  try {
    auto worker = std::make_unique<Worker>(surroundings_.loop(), version, surroundings_.options().home, changed_,
                                           std::move(debugger));
    successor_ = std::make_shared<Successor>(Successor{role, std::move(worker)});
  } catch (const std::system_error& error) {
    if (role == Role::Candidate) surroundings_.deployer().markFailed(version, error.what());
    if (role == Role::Restart) restartLater(error.what(), longestWait);
  }
}

void Library::prepareSuccessor() try {
  Worker& worker = *successor_->worker;
  if (successor_->approval != Successor::Approval::Unasked) return;  // a death from here on is one in service
  if (worker.stage() == Worker::Stage::Ended) throw std::runtime_error(worker.death().reason);
  if (worker.stage() == Worker::Stage::Ready) approveSuccessor();
  if (worker.stage() == Worker::Stage::Loaded) worker.start(plan(worker), successor_->role != Role::Restart);
} catch (const std::exception& error) {
  failSuccessor(error.what());
}

std::vector<Worker::Member> Library::plan(const Worker& worker) {
  std::vector<Worker::Member> members;
  for (config::Handler& settings : config::resolveHandlers(worker.declarations(), worker.version()->descriptor)) {
    if (settings.provider.empty()) settings.provider = embeddedProvider;
    try {
      surroundings_.checkUnclaimed(settings.name, name_);
      if (!settings.renamedFrom.empty()) surroundings_.checkUnclaimed(settings.renamedFrom, name_);
      const auto& providers = surroundings_.options().providers;
      const auto provider = providers.find(settings.provider);
      if (provider == providers.end()) {
        throw std::runtime_error(fmt::format("there is no provider named \"{}\"", settings.provider));
      }
      provider->second->check(bindingOf(settings));
      members.push_back({settings, provider->second});
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("handler {}: {}", settings.name, error.what()));
    }
  }
  return members;
}

void Library::approveSuccessor() {
  const Worker& worker = *successor_->worker;
  const std::uint64_t limit = worker.version()->descriptor.memoryLimit;
  if (const std::uint64_t used = limit != 0 ? worker.memoryBytes() : 0; used > limit) {
    throw std::runtime_error(fmt::format("the worker needs {} before its first message, and memory_limit is {}",
                                         config::formatSize(used), config::formatSize(limit)));
  }
  if (successor_->role != Role::Candidate) {
    successor_->approval = Successor::Approval::Given;
    return;
  }
  successor_->approval = Successor::Approval::Asked;
  surroundings_.deployer().markGood(worker.version(), [this, asked = std::weak_ptr(successor_)](bool synced) {
    if (asked.expired()) return;
    changed_ = true;
    successor_->approval = Successor::Approval::Given;
    if (!synced) dropSuccessor({});
  });
}

void Library::failSuccessor(const std::string& reason) {
  if (successor_->role == Role::Candidate) surroundings_.deployer().markFailed(successor_->worker->version(), reason);
  if (successor_->role == Role::Restart) restartLater(reason, longestWait);
  dropSuccessor(reason);
}

void Library::dropSuccessor(std::string_view why) {
  if (!successor_) return;
  const bool constructed = successor_->worker->stage() == Worker::Stage::Ready;
  retire(std::move(successor_->worker), constructed ? surroundings_.options().drainTimeout : 0ms, why);
  successor_.reset();
}

void Library::retire(std::unique_ptr<Worker> worker, Duration grace, std::string_view why) {
  worker->dismiss(grace, why);
  if (worker->stage() != Worker::Stage::Ended) leaving_.push_back(std::move(worker));
}

void Library::endShift() {
  if (shift_->wasProductive() || platform::steadyTime() - shiftStart_ > healthyUptime) deathsInARow_ = 0;
  bool inCall = false;
  std::unique_ptr<Worker> worker = shift_->conclude(inCall);
  shift_.reset();

  const Death& death = worker->death();
  if (worker->isDebugged()) {
    log::write(log::Level::Info, {.library = name_}, "the debugging session has ended");
  } else if (worker->stage() == Worker::Stage::Ended && death.cause != Death::Cause::Dismissal) {
    if (!inCall) {
      for (const auto& [name, handler] : handlers_) handler->noteError(death.reason);
    }
    restartLater(death.reason, inCall ? longestWaitAfterCall : longestWait);
  }

  Duration grace = surroundings_.options().drainTimeout;
  if (removeBy_) grace = std::chrono::duration_cast<Duration>(*removeBy_ - platform::steadyTime());
  retire(std::move(worker), std::max(grace, leastGrace),
         removeBy_ ? "the library was removed, or the container stopped" : "another version took its place");
}

void Library::restartLater(const std::string& reason, Duration longest) {
  lastDeath_ = reason;
  if (deaths_.admit()) log::write(log::Level::Error, {.library = name_}, reason);
  if (++deathsInARow_ <= freeDeaths || !deployed_) return;
  const int doublings = std::min(deathsInARow_ - freeDeaths - 1, 16);
  restartWait_ = surroundings_.loop().after(std::min(firstRestartWait * (1 << doublings), longest), [this] {
    restartWait_.reset();
    changed_ = true;
  });
}

void Library::promoteSuccessor() {
  const Role role = successor_->role;
  std::unique_ptr<Worker> worker = std::move(successor_->worker);
  successor_.reset();
  restartWait_.reset();
  const deployment::VersionPointer version = worker->version();

  keepOnly(worker->members());  // first, since renamed_from takes over only a name that nothing has bound
  std::vector<Handler*> handlers;
  for (Worker::Member& member : worker->members()) {
    std::unique_ptr<Handler>& handler = handlers_[member.settings.name];
    if (!handler) handler = std::make_unique<Handler>(surroundings_.loop(), name_, member.settings);
    handler->attach(*member.pool, member.settings, *member.provider);
    const auto& isPaused = surroundings_.options().isPaused;
    handler->setPaused(isPaused && isPaused(member.settings.name));  // only now, as it may come with an old name
    if (role != Role::Restart) {
      handler->setSuspects(0);
      handler->probeNow();
    }
    handlers.push_back(handler.get());
  }
  shift_ = std::make_unique<Shift>(surroundings_.loop(), std::move(worker), std::move(handlers), changed_);
  shiftStart_ = platform::steadyTime();
  changed_ = true;  // it may have died already

  if (role == Role::Restart) ++restarts_;
  if (role == Role::Debugger) log::write(log::Level::Info, {.library = name_}, "a debugging session has taken over");
  if (role == Role::Candidate) {
    deployed_ = version;
    since_ = platform::wallTime();
    deathsInARow_ = 0;
    surroundings_.deployer().markServing(version);
  }
}

void Library::keepOnly(std::span<const Worker::Member> members) {
  const auto isDropped = [&](const auto& entry) {
    return std::ranges::none_of(members, [&](const Worker::Member& kept) { return kept.settings.name == entry.first; });
  };
  if (std::erase_if(handlers_, isDropped) != 0) surroundings_.onNamesFreed();
}

bool Library::claims(std::string_view handler) const {
  const auto isIt = [&](const Worker::Member& member) { return member.settings.name == handler; };
  return handlers_.contains(handler) || (successor_ && std::ranges::any_of(successor_->worker->members(), isIt));
}

Handler* Library::find(std::string_view handler) const {
  const auto found = handlers_.find(handler);
  return found != handlers_.end() ? found->second.get() : nullptr;
}

void Library::describe(DeploymentStatus& status) const {
  for (const auto& [name, handler] : handlers_) status.handlers.push_back(name);
  status.restarts = restarts_;
  if (deployed_) status.since = since_;
  if (shift_) {
    status.pid = shift_->worker().pid();
    status.memoryBytes = shift_->worker().memoryBytes();
  } else if (deployed_ && status.state == DeploymentState::Running) {
    status.state = DeploymentState::Restarting;
    status.error = lastDeath_;
  }
}

void Library::describeHandlers(std::vector<HandlerStatus>& statuses) const {
  for (const auto& [name, handler] : handlers_) {
    HandlerStatus& status = statuses.emplace_back(handler->status());
    if (shift_ || deployed_) status.version = (shift_ ? shift_->worker().version() : deployed_)->id;
    if (status.state == HandlerState::Running && shift_ && shift_->isDraining()) status.state = HandlerState::Draining;
  }
}

}  // namespace roost::runtime
