#include "broker/index.hpp"

#include "wire/envelope.hpp"

namespace roost::broker {
namespace {

using State = Entry::State;

std::uint64_t* counterOf(Backlog& backlog, State state) {
  switch (state) {
    case State::InFlight: return &backlog.counts.inFlight;
    case State::Retrying: return &backlog.counts.retrying;
    case State::Delayed: return &backlog.counts.delayed;
    default: return nullptr;
  }
}

int listOf(const Entry& entry) { return entry.state == State::Delayed ? delayedList : entry.priority; }

}  // namespace

Index::Summary::Summary(const roost_message& message, Timestamp now)
    : group(message.group.size == 0 ? 0 : groupKey(detail::view(message.group))),
      times{message.delay_ms > 0
                ? (now + std::min(Duration(message.delay_ms), longestDuration)).time_since_epoch().count()
                : 0,
            message.expiration_ms},
      priority(message.priority),
      persistent((message.flags & ROOST_NON_PERSISTENT) == 0),
      closesGroup(message.group_sequence < 0) {}

roost_message Index::read(const Entry& entry) {
  roost_message message = wire::readEnvelope(ledger_.storage().readBody(entry.body));
  const Backlog& backlog = backlogOf(entry);
  if (backlog.kind == Backlog::Kind::Queue) message.destination = backlog.destination.raw();
  message.delivery_count = entry.deliveryCount();
  if (message.delivery_count > 1) message.flags |= ROOST_REDELIVERED;
  return message;
}

Slot Index::add(std::string_view envelope, const Summary& summary, std::span<Backlog* const> backlogs) {
  const bool saved = summary.persistent && std::ranges::any_of(backlogs, &Backlog::durable);
  const BodyId body = ledger_.storage().addBody(envelope, saved, static_cast<std::uint32_t>(backlogs.size()));
  const Sequence order = ledger_.nextSequence();
  Slot slot = noSlot;
  for (Backlog* backlog : backlogs) {
    slot = entries_.allocate();
    Entry& entry = entries_[slot];
    entry.order = order;
    entry.group = summary.group;
    entry.body = body;
    entry.backlog = backlog->slot;
    entry.priority = summary.priority;
    entry.flags = summary.closesGroup ? Entry::ClosesGroup : 0;
    setState(entry, *backlog, summary.times.dueMs != 0 ? State::Delayed : State::Ready);
    if (summary.times.dueMs != 0 || summary.times.expiresMs != 0) {
      setTimes(slot, summary.times);
      addAlarms(slot, summary.times);
    }
    link(slot, *backlog);
    ++backlog->counts.depth;
    ++backlog->counts.enqueued;
    backlog->counts.bytes += envelope.size();
    if (saved && backlog->durable) {
      entry.flags |= Entry::Saved;
      backlog->ensureSaved(ledger_);
      save(slot);
    }
    unpublished_.push_back(slot);
  }
  return slot;
}

Ticket Index::publish(bool behindAll) {
  if (behindAll || ledger_.wrote()) {
    for (const Slot slot : unpublished_) entries_[slot].flags |= Entry::AwaitsSync;
  }
  unpublished_.clear();
  return behindAll ? ledger_.commitBehindAll() : ledger_.commit();
}

void Index::remove(Slot slot) {
  Entry& entry = entries_[slot];
  Backlog& backlog = backlogOf(entry);
  const bool heldOthersBack = entry.state == State::Retrying;
  unlink(slot, backlog);
  setState(entry, backlog, State::Free);
  if (heldOthersBack) announce(slot, backlog);
  if (entry.has(Entry::HasTimes)) times_.erase(slot);
  if (entry.has(Entry::Saved)) ledger_.writing().removeEntry(slot, entry.place);
  --backlog.counts.depth;
  backlog.counts.bytes -= ledger_.storage().releaseBody(entry.body);
  entries_.release(slot);
  ++removals_;
  if (backlog.kind == Backlog::Kind::Timers) onTimerRemoved(slot);
}

void Index::setState(Entry& entry, Backlog& backlog, State state) {
  if (std::uint64_t* counter = counterOf(backlog, entry.state)) --*counter;
  if (std::uint64_t* counter = counterOf(backlog, state)) ++*counter;
  entry.state = state;
}

void Index::save(Slot slot) {
  Entry& entry = entries_[slot];
  if (!entry.has(Entry::Saved)) return;
  const Times times = entry.has(Entry::HasTimes) ? times_.at(slot) : Times();
  const int flags = (entry.flags & Entry::storedFlags) | (entry.state == State::Delayed ? Entry::SavedDelayed : 0);
  const SavedEntry saved{entry.order,         entry.body,  entry.backlog, entry.attempts, entry.priority,
                         std::uint8_t(flags), entry.group, times.dueMs,   times.expiresMs};
  entry.place = ledger_.writing().saveEntry(slot, saved, entry.place);
}

void Index::giveBack(Slot slot, Timestamp now, std::optional<Timestamp> retryAt) {
  Entry& entry = entries_[slot];
  Backlog& backlog = backlogOf(entry);
  Times times = entry.has(Entry::HasTimes) ? times_.at(slot) : Times();
  if (entry.has(Entry::MissedExpiry)) addAlarm(times.expiresMs, slot);
  entry.flags &= ~Entry::MissedExpiry;
  if (!retryAt || *retryAt <= now) {
    setState(entry, backlog, State::Ready);
    announce(slot, backlog);
    return;
  }
  setState(entry, backlog, State::Retrying);
  times.dueMs = retryAt->time_since_epoch().count();
  setTimes(slot, times);
  addAlarm(times.dueMs, slot);
}

void Index::announce(Slot slot, Backlog& backlog) {
  for (Cursor* cursor : backlog.cursors) cursor->onChanged(slot);
}

void Index::link(Slot slot, Backlog& backlog) {
  Entry& entry = entries_[slot];
  if (entry.group != 0 && entry.state != State::Delayed) keepGroupOrder(entry, backlog);
  const int index = listOf(entry);
  Backlog::List& list = backlog.lists[index];
  entry.next = noSlot;
  entry.previous = list.last;
  (list.last == noSlot ? list.first : entries_[list.last].next) = slot;
  list.last = slot;

  const std::size_t count = backlog.cursors.size();
  std::size_t at = count > 1 ? ++backlog.firstWoken % count : 0;
  for (std::size_t visited = 0; visited < count; ++visited, at = at + 1 == count ? 0 : at + 1) {
    Cursor& cursor = *backlog.cursors[at];
    if (cursor.next[index] != noSlot) continue;
    cursor.moveTo(index, slot);
    cursor.onMore();
  }
}

void Index::keepGroupOrder(Entry& entry, Backlog& backlog) {
  const auto count = [&](Entry& member) {
    Backlog::GroupFloor& floor = backlog.floors[member.group];
    ++floor.entries;
    floor.priority = std::min<std::uint8_t>(floor.priority, member.priority);
    return floor.priority;
  };
  if (!backlog.hasFloors) {
    // Most backlogs use one priority, and never pay for the table.
    const bool overtakes = (backlog.groupedLists & ((1U << entry.priority) - 1)) != 0;
    if (!overtakes) {
      backlog.groupedLists |= 1U << entry.priority;
      return;
    }
    for (int list = 0; list < delayedList; ++list) {
      if ((backlog.groupedLists >> list & 1) == 0) continue;
      for (Slot at = backlog.lists[list].first; at != noSlot; at = entries_[at].next) {
        if (entries_[at].group != 0) count(entries_[at]);
      }
    }
    backlog.hasFloors = true;
  }
  entry.priority = count(entry);
}

void Index::unlink(Slot slot, Backlog& backlog) {
  const Entry& entry = entries_[slot];
  if (entry.group != 0 && entry.state != State::Delayed && backlog.hasFloors) {
    const auto floor = backlog.floors.find(entry.group);
    if (--floor->second.entries == 0) backlog.floors.erase(floor);
  }
  const int index = listOf(entry);
  Backlog::List& list = backlog.lists[index];
  (entry.previous == noSlot ? list.first : entries_[entry.previous].next) = entry.next;
  (entry.next == noSlot ? list.last : entries_[entry.next].previous) = entry.previous;
  for (Cursor* cursor : backlog.cursors) {
    if (cursor->next[index] == slot) cursor->moveTo(index, entry.next);
  }
}

void Index::setTimes(Slot slot, Times times) {
  Entry& entry = entries_[slot];
  if (times.dueMs == 0 && times.expiresMs == 0) {
    times_.erase(slot);
    entry.flags &= ~Entry::HasTimes;
  } else {
    times_[slot] = times;
    entry.flags |= Entry::HasTimes;
  }
}

void Index::addAlarms(Slot slot, const Times& times) {
  if (times.dueMs != 0) addAlarm(times.dueMs, slot);
  if (times.expiresMs != 0 && entries_[slot].state != State::Delayed) addAlarm(times.expiresMs, slot);
}

void Index::addAlarm(std::int64_t atMs, Slot slot) {
  if (alarms_.size() > 4 * times_.size() + 1024) dropStaleAlarms();
  alarms_.push_back({atMs, entries_[slot].order, slot});
  std::ranges::push_heap(alarms_, std::greater());
}

void Index::dropStaleAlarms() {
  std::erase_if(alarms_, [&](const Alarm& alarm) { return entries_[alarm.slot].order != alarm.order; });
  std::ranges::make_heap(alarms_, std::greater());
}

std::optional<Timestamp> Index::nextAlarm() const {
  if (times_.empty() || alarms_.empty()) return std::nullopt;
  return Timestamp(Duration(alarms_.front().atMs));
}

bool Index::ringAlarm(Timestamp now, const std::function<void(Slot)>& expire) {
  if (times_.empty()) alarms_.clear();
  if (alarms_.empty() || !isPast(alarms_.front().atMs, now)) return false;
  std::ranges::pop_heap(alarms_, std::greater());
  const Alarm alarm = alarms_.back();
  alarms_.pop_back();

  Entry& entry = entries_[alarm.slot];
  if (entry.order != alarm.order || !entry.has(Entry::HasTimes)) return true;
  const Times times = times_.at(alarm.slot);
  const bool waits = entry.state == State::Delayed || entry.state == State::Retrying;
  if ((entry.state == State::Ready || entry.state == State::Retrying) && isPast(times.expiresMs, now)) {
    expire(alarm.slot);
  } else if (waits && isPast(times.dueMs, now)) {
    becomeDue(alarm.slot, {0, times.expiresMs});
  } else if (isPast(times.expiresMs, now)) {
    entry.flags |= Entry::MissedExpiry;
  }
  return true;
}

void Index::becomeDue(Slot slot, Times times) {
  Entry& entry = entries_[slot];
  Backlog& backlog = backlogOf(entry);
  setTimes(slot, times);
  if (entry.state == State::Retrying) {
    setState(entry, backlog, State::Ready);
    announce(slot, backlog);
    return;
  }
  unlink(slot, backlog);
  setState(entry, backlog, State::Ready);
  entry.order = ledger_.nextSequence();
  // What hid it while it was delayed must not be overtaken, and the seen mark must cover its new order.
  entry.flags |= Entry::AwaitsSync;
  link(slot, backlog);
  addAlarms(slot, times);
  save(slot);
  ledger_.commit();
}

Place Index::restore(Slot slot, const SavedEntry& saved, Place place) {
  const Place before = forget(slot);
  Entry& entry = entries_.reach(slot);
  entry.order = saved.order;
  entry.group = saved.group;
  entry.body = saved.body;
  entry.backlog = saved.backlog;
  entry.place = place;
  entry.attempts = saved.attempts;
  entry.priority = std::min<std::uint8_t>(saved.priority, highestPriority);
  entry.flags = (saved.flags & Entry::storedFlags & ~Entry::SavedDelayed) | Entry::Saved;
  entry.state = saved.dueMs == 0                      ? State::Ready
                : (saved.flags & Entry::SavedDelayed) ? State::Delayed
                                                      : State::Retrying;
  if (saved.dueMs != 0 || saved.expiresMs != 0) setTimes(slot, {saved.dueMs, saved.expiresMs});
  return before;
}

Place Index::forget(Slot slot) {
  if (slot >= entries_.end()) return Place::Nowhere;
  if (entries_[slot].has(Entry::HasTimes)) times_.erase(slot);
  return std::exchange(entries_[slot], Entry()).place;
}

void Index::linkRestored(Slot slot, Backlog& backlog) {
  Entry& entry = entries_[slot];
  entry.backlog = backlog.slot;
  if (std::uint64_t* counter = counterOf(backlog, entry.state)) ++*counter;
  if (entry.state != State::Delayed && entry.order <= backlog.seen.beforeCrash) entry.flags |= Entry::Seen;
  link(slot, backlog);
  if (entry.has(Entry::HasTimes)) addAlarms(slot, times_.at(slot));
  ++backlog.counts.depth;
  backlog.counts.bytes += ledger_.storage().bodySize(entry.body);
}

}  // namespace roost::broker
