#include "broker/broker.hpp"

#include "broker/committer.hpp"
#include "broker/names.hpp"
#include "broker/recovery.hpp"
#include "broker/subscriber.hpp"

namespace roost::broker {
namespace {

// Steps in one dispatch: about a millisecond of each kind of work.
constexpr std::size_t deliveryBudget = 8192;
constexpr std::size_t upkeepBudget = 2048;

// The store does not say when a full disk has room again, so whoever waits for that is looked at this often.
constexpr Duration roomCheckInterval(100);

bool isBusyWith(const HandlerData& handler, std::string_view group) {
  return handler.consumer != nullptr && handler.consumer->feed().isBusyWith(group);
}

/// Returns whether more is due.
bool keepUp(Core& core) {
  const std::function<void(Slot)> expire = [&core](Slot slot) { core.deadLetters.expire(slot, core.now); };
  std::size_t budget = upkeepBudget;
  while (budget > 0 && core.index.ringAlarm(core.now, expire)) --budget;
  bool more = budget == 0;
  more |= core.deadLetters.buryWaiting(core.now, upkeepBudget);
  more |= core.handlers.expireState(core.now, upkeepBudget, isBusyWith);
  more |= core.dedupIds.forgetOld(core.now, core.limits.dedupWindow, upkeepBudget);
  more |= core.producerMarks.forgetOld(core.now, producerMarkWindow, upkeepBudget);
  if (core.ledger.commit() != Ticket::None) ++core.otherRelief;
  core.directory.sweepIdleQueues(core.now);
  if (core.directory.hasDiscarded()) core.directory.reap(4 * upkeepBudget);
  return more;
}

void notifyWaiting(Core& core) {
  core.waitingChanged = false;
  core.reliefWhenNotified = core.relief();
  // A client that is told may make others wait, so the list can grow meanwhile.
  for (std::size_t at = 0, count = core.waiting.size(); at < count; ++at) {
    if (core.waiting[at] != nullptr && !core.waiting[at]->notify()) core.waiting[at] = nullptr;
  }
  std::erase(core.waiting, nullptr);
}

bool anyAwaitsRoom(const Core& core) {
  return std::ranges::any_of(core.waiting, [](const Party* party) { return party != nullptr && party->awaitsRoom(); });
}

}  // namespace

Broker::Broker(Storage& storage, Limits limits, std::uint64_t seed)
    : core_(std::make_unique<Core>(storage, std::move(limits), seed)) {
  core_->contents = makeContents(*core_);
  core_->committer = std::make_shared<Committer>(*core_);
}

Broker::~Broker() = default;

Contents& Broker::contents() { return *core_->contents; }
const Limits& Broker::limits() const { return core_->limits; }

void Broker::setLimits(Limits limits) {
  core_->limits = std::move(limits);
  core_->directory.applyLimits();
  ++core_->otherRelief;
}

void Broker::setTime(Timestamp now) { core_->now = now; }
Timestamp Broker::now() const { return core_->now; }

bool Broker::dispatch() {
  Core& core = *core_;
  if (core.ledger.refresh()) core.agenda.synced();
  const bool more = keepUp(core);
  notifyWaiting(core);
  core.agenda.run(deliveryBudget);
  return more || wantsDispatch();
}

bool Broker::wantsDispatch() const {
  const Core& core = *core_;
  return !core.agenda.empty() || core.waitingChanged || core.directory.hasDiscarded() || core.ledger.hasNews() ||
         (core.relief() != core.reliefWhenNotified && anyAwaitsRoom(core));
}

std::optional<Timestamp> Broker::nextDeadline() const {
  const Core& core = *core_;
  std::optional<Timestamp> next;
  const auto consider = [&](std::optional<Timestamp> time) {
    if (time && (!next || *time < *next)) next = time;
  };
  consider(core.index.nextAlarm());
  consider(core.handlers.nextStateExpiry());
  consider(core.dedupIds.nextToForget(core.limits.dedupWindow));
  consider(core.producerMarks.nextToForget(producerMarkWindow));
  consider(core.directory.nextSweep());
  if (core.deadLetters.hasWaiting() || anyAwaitsRoom(core)) consider(core.now + roomCheckInterval);
  return next;
}

bool Broker::isDurable(Ticket ticket) const { return Sequence(ticket) < core_->ledger.storage().firstUnsynced(); }

bool Broker::syncCanWait() const { return core_->ledger.syncCanWait(); }

std::unique_ptr<Client> Broker::connect(ClientOptions options, ClientEvents& events) {
  return std::make_unique<Party>(*core_, std::move(options), events);
}

bool Broker::isConsumed(const Destination& destination) const {
  const Directory& directory = core_->directory;
  return std::ranges::any_of(members(destination), [&](const Destination& member) {
    if (member.isQueue()) {
      const Backlog* queue = directory.findQueue(member.kind(), member.name());
      return queue != nullptr ? queue->counts.consumers != 0 : directory.isWatched(member.name());
    }
    std::vector<Backlog*> subscriptions;
    directory.subscriptionsTo(member.kind(), member.name(), subscriptions);
    return !subscriptions.empty() || !directory.virtualQueuesOf(member.name()).empty();
  });
}

bool Broker::isPaused(std::string_view handler) const {
  const HandlerData* data = core_->handlers.find(handler);
  return data != nullptr && data->timers->paused;
}

Ticket Broker::setPaused(std::string_view handler, bool paused) {
  if (isPaused(handler) == paused) return core_->ledger.commitBehindAll();
  HandlerData& data = core_->handlers.obtain(handler);
  data.timers->paused = paused;
  data.timers->save(core_->ledger);
  core_->handlers.dropIfUnused(data);
  return core_->ledger.commit();
}

void Broker::readState(std::string_view handler, std::string_view group, std::string& map) const {
  if (const HandlerData* data = core_->handlers.find(handler)) core_->handlers.readState(*data, group, map);
}

std::uint64_t Broker::stateVersion(std::string_view handler, std::string_view group) const {
  const HandlerData* data = core_->handlers.find(handler);
  const HandlerData::Group* found = data != nullptr && data->stateGroups != 0 ? data->findGroup(group) : nullptr;
  return found != nullptr ? found->version : 0;
}

std::vector<std::string> Broker::stateGroups(std::string_view handler, std::size_t& position, std::size_t count) const {
  std::vector<std::string> names;
  const HandlerData* data = core_->handlers.find(handler);
  for (; data != nullptr && position < data->groups.end() && names.size() < count; ++position) {
    const HandlerData::Group& group = data->groups[Slot(position)];
    if (!group.state.empty()) names.push_back(group.name);
  }
  return names;
}

Ticket Broker::changeState(std::string_view handler, std::string_view group, const GroupChange& change) {
  HandlerData* data = core_->handlers.find(handler);
  if (data == nullptr) throw Refusal(Refusal::Cause::InvalidDestination, "there is no handler " + std::string(handler));
  if (isBusyWith(*data, group)) {
    throw Refusal(Refusal::Cause::InUse,
                  "handler " + std::string(handler) + " is working on that group; pause it first");
  }
  try {
    core_->handlers.check(*data, group, {&change, 1});
  } catch (const FormatError& error) {
    throw Refusal(Refusal::Cause::InvalidMessage, error.what());
  }
  core_->handlers.apply(*data, group, {&change, 1}, core_->now);
  core_->handlers.dropIfUnused(*data);
  ++core_->otherRelief;
  return core_->index.publish();
}

Ticket Broker::forgetHandler(std::string_view handler) {
  HandlerData* data = core_->handlers.find(handler);
  if (data == nullptr) throw Refusal(Refusal::Cause::InvalidDestination, "there is no handler " + std::string(handler));
  if (data->clients != 0) {
    throw Refusal(Refusal::Cause::InUse, "handler " + std::string(handler) + " is deployed; undeploy it first");
  }
  core_->handlers.forget(*data);
  ++core_->otherRelief;
  return core_->ledger.commit();
}

}  // namespace roost::broker
