// The handlers themselves; handler_state.cpp has their state and timers.
#include "broker/handlers.hpp"

namespace roost::broker {

Handlers::Handlers(Ledger& ledger, Index& index, Directory& directory, const Limits& limits)
    : ledger_(ledger), index_(index), directory_(directory), limits_(limits) {
  index_.onTimerRemoved = [this](Slot entry) { timerRemoved(entry); };
}

HandlerData* Handlers::find(std::string_view name) const {
  const auto found = handlers_.find(name);
  return found == handlers_.end() ? nullptr : found->second.get();
}

HandlerData& Handlers::obtain(std::string_view name) {
  if (HandlerData* found = find(name)) return *found;
  Backlog& timers = directory_.create(Backlog::Kind::Timers, queue(name), true);
  timers.name = name;
  return adopt(timers);
}

HandlerData& Handlers::adopt(Backlog& timers) {
  auto& handler = handlers_[timers.name];
  if (!handler) handler = std::make_unique<HandlerData>();
  handler->timers = &timers;
  handler->boundTo = timers.destination;
  return *(bySlot_[timers.slot] = handler.get());
}

void Handlers::rename(std::string_view from, std::string_view to) {
  HandlerData* old = find(from);
  if (old == nullptr || from == to) return;
  HandlerData* current = find(to);
  if (current != nullptr && ownsSomething(*current)) return;
  if (old->consumer != nullptr || (current != nullptr && current->clients != 0)) {
    throw Refusal(Refusal::Cause::InUse, "handler " + std::string(to) + " cannot take over from " + std::string(from) +
                                             " while either is deployed; undeploy it first");
  }
  if (current != nullptr) dropIfUnused(*current);

  const auto giveNewName = [&](Backlog& backlog) {
    backlog.formerName = std::exchange(backlog.name, std::string(to));
    backlog.save(ledger_);
  };
  if (Backlog* subscription = directory_.findSubscription("", from)) {
    directory_.withdraw(*subscription);
    giveNewName(*subscription);
    directory_.enroll(*subscription);
  }
  auto node = handlers_.extract(old->timers->name);
  node.key() = to;
  handlers_.insert(std::move(node));
  giveNewName(*old->timers);
}

bool Handlers::ownsSomething(const HandlerData& handler) const {
  const Backlog& timers = *handler.timers;
  return timers.paused || timers.counts.depth != 0 || handler.stateGroups != 0 ||
         directory_.findSubscription("", timers.name) != nullptr;
}

void Handlers::dropIfUnused(HandlerData& handler) {
  if (handler.clients == 0 && !ownsSomething(handler)) forget(handler);
}

void Handlers::forget(HandlerData& handler) {
  Backlog& timers = *handler.timers;
  for (const Slot slot : handler.groupByName) {
    Group& group = handler.groups[slot];
    clear(handler, group);
    while (!group.timers.empty()) cancel(group, group.timers.begin()->first);
  }
  if (Backlog* subscription = directory_.findSubscription("", timers.name)) directory_.discard(*subscription);
  std::erase(withStateTtl_, &handler);
  bySlot_.erase(timers.slot);
  handlers_.erase(timers.name);
  directory_.discard(timers);
}

}  // namespace roost::broker
