#include "broker/directory.hpp"

#include "broker/names.hpp"

namespace roost::broker {
namespace {

using Kind = Backlog::Kind;

bool hasOnePlainTopic(const Backlog& subscription) {
  return subscription.topics.size() == 1 && !hasWildcard(subscription.topics.front().name());
}

void removeFrom(TextTable<std::vector<Backlog*>>& table, std::string_view key, Backlog& backlog) {
  const auto found = table.find(key);
  if (found == table.end()) return;
  std::erase(found->second, &backlog);
  if (found->second.empty()) table.erase(found);
}

}  // namespace

Backlog& Directory::create(Kind kind, Destination destination, bool durable, Slot slot) {
  auto backlog = std::make_unique<Backlog>();
  backlog->kind = kind;
  backlog->durable = durable;
  backlog->destination = std::move(destination);
  backlog->slot = slot == noSlot ? ledger_.records().allocate() : slot;
  ledger_.records()[backlog->slot].backlog = backlog.get();
  return *(backlogs_[backlog->slot] = std::move(backlog));
}

void Directory::enroll(Backlog& backlog) {
  const std::string& name = backlog.destination.name();
  applyLimit(backlog);
  if (backlog.kind == Kind::Discarded) {
    discarded_.push_back(&backlog);
  } else if (backlog.kind == Kind::Subscription) {
    (hasOnePlainTopic(backlog) ? byTopic_[backlog.topics.front().name()] : byPattern_).push_back(&backlog);
    if (backlog.durable) durable_[{backlog.clientId, backlog.name}] = &backlog;
  } else if (backlog.destination.isTemporary()) {
    temporaryQueues_[name] = &backlog;
  } else if (backlog.kind == Kind::Queue) {
    queues_[name] = &backlog;
    if (const auto topic = virtualTopicOf(name)) byVirtualTopic_[std::string(*topic)].push_back(&backlog);
    for (Watcher* watcher : watchers_) {
      if (watcher->wants(name)) watcher->onQueue(backlog);
    }
  }
}

void Directory::withdraw(Backlog& backlog) {
  const std::string& name = backlog.destination.name();
  if (backlog.kind == Kind::Subscription) {
    if (hasOnePlainTopic(backlog)) {
      removeFrom(byTopic_, backlog.topics.front().name(), backlog);
    } else {
      std::erase(byPattern_, &backlog);
    }
    if (backlog.durable) durable_.erase({backlog.clientId, backlog.name});
  } else if (backlog.kind == Kind::Queue) {
    (backlog.destination.isTemporary() ? temporaryQueues_ : queues_).erase(name);
    if (const auto topic = virtualTopicOf(name)) removeFrom(byVirtualTopic_, *topic, backlog);
  }
}

void Directory::discard(Backlog& backlog) {
  withdraw(backlog);
  while (!backlog.cursors.empty()) {
    Cursor* cursor = backlog.cursors.back();
    cursor->detach();
    cursor->onGone();
  }
  if (backlog.counts.depth == 0) return destroy(backlog);
  backlog.kind = Kind::Discarded;
  if (ledger_.records()[backlog.slot].place != Place::Nowhere) backlog.save(ledger_);
  discarded_.push_back(&backlog);
}

void Directory::reap(std::size_t budget) {
  while (!discarded_.empty() && budget > 0) {
    Backlog& backlog = *discarded_.back();
    for (const Backlog::List& list : backlog.lists) {
      for (; list.first != noSlot && budget > 0; --budget) index_.remove(list.first);
    }
    if (backlog.counts.depth != 0) break;
    discarded_.pop_back();
    destroy(backlog);
  }
  ledger_.commit();
}

void Directory::destroy(Backlog& backlog) {
  const Slot slot = backlog.slot;
  ledger_.dropRecord(slot);
  backlogs_.erase(slot);
}

void Directory::checkRoom(std::size_t temporaries) const {
  if (std::max(backlogs_.size(), temporaries) < limits_.destinations) return;
  throw Refusal(Refusal::Cause::Limit, "there are already " + std::to_string(limits_.destinations) +
                                           " queues and subscriptions; remove some or raise limits.destinations");
}

Backlog& Directory::queue(std::string_view name, bool beyondLimit) {
  if (Backlog* found = findQueue(DestinationKind::Queue, name)) return *found;
  if (!beyondLimit) checkRoom();
  Backlog& made = create(Kind::Queue, roost::queue(name), true);
  enroll(made);
  return made;
}

std::vector<Backlog*> Directory::queuesMatching(std::string_view pattern) const {
  std::vector<Backlog*> found;
  if (!hasWildcard(pattern)) {
    if (Backlog* queue = findQueue(DestinationKind::Queue, pattern)) found.push_back(queue);
    return found;
  }
  for (const auto& [name, queue] : queues_) {
    if (consumesQueue(pattern, name)) found.push_back(queue);
  }
  std::ranges::sort(found, {}, &Backlog::destination);
  return found;
}

Backlog* Directory::findSubscription(std::string_view clientId, std::string_view name) const {
  const auto found = durable_.find({std::string(clientId), std::string(name)});
  return found == durable_.end() ? nullptr : found->second;
}

std::vector<Backlog*> Directory::durableSubscriptions() const {
  std::vector<Backlog*> found;
  found.reserve(durable_.size());
  for (const auto& [key, subscription] : durable_) found.push_back(subscription);
  return found;
}

void Directory::subscriptionsTo(DestinationKind kind, std::string_view topic, std::vector<Backlog*>& found) const {
  if (const auto plain = byTopic_.find(topic); plain != byTopic_.end()) {
    for (Backlog* subscription : plain->second) {
      if (subscription->topics.front().kind() == kind) found.push_back(subscription);
    }
  }
  for (Backlog* subscription : byPattern_) {
    if (covers(subscription->topics, kind, topic)) found.push_back(subscription);
  }
}

std::span<Backlog* const> Directory::virtualQueuesOf(std::string_view topic) const {
  if (byVirtualTopic_.empty()) return {};
  const auto found = byVirtualTopic_.find(topic);
  return found == byVirtualTopic_.end() ? std::span<Backlog* const>() : found->second;
}

void Directory::applyLimits() {
  for (const auto& [slot, backlog] : backlogs_) applyLimit(*backlog);
}

void Directory::applyLimit(Backlog& backlog) const {
  backlog.counts.maxBytes = 0;
  if (backlog.kind != Kind::Queue && backlog.kind != Kind::Subscription) return;
  for (const DestinationLimit& limit : limits_.perDestination) {
    if (!covers({&limit.pattern, 1}, backlog.destination.kind(), backlog.destination.name())) continue;
    backlog.counts.maxBytes = limit.maxBytes;
    return;
  }
}

// A virtual topic's queue is a subscription in all but name, so it stays.
bool Directory::isIdle(const Backlog& queue) {
  return queue.counts.depth == 0 && std::ranges::none_of(queue.cursors, &Cursor::keepsAlive) &&
         !virtualTopicOf(queue.destination.name());
}

void Directory::sweepIdleQueues(Timestamp now) {
  if (now < sweptAt_ + limits_.idleDestination) return;
  sweptAt_ = now;
  std::vector<Backlog*> unused;
  for (const auto& [name, queue] : queues_) {
    const std::uint64_t mark = isIdle(*queue) ? queue->counts.enqueued : noSequence;
    if (std::exchange(queue->enqueuedWhenSwept, mark) == mark && mark != noSequence) unused.push_back(queue);
  }
  for (Backlog* queue : unused) discard(*queue);
  ledger_.commit();
}

std::optional<Timestamp> Directory::nextSweep() const {
  if (queues_.empty()) return std::nullopt;
  return sweptAt_ + limits_.idleDestination;
}

}  // namespace roost::broker
