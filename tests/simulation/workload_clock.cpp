// The part of the workload that the clock drives. The broker makes a transaction of each message that comes due or
// expires, and tells nobody; the model foresees each, and the clock stops there so that the broker makes only that one.
#include "simulation/workload.hpp"

namespace roost::simulation {

void Workload::turn(Timestamp now) {
  Alarm alarm = nextAlarm();
  while (alarm.time <= now && ring(alarm)) alarm = nextAlarm();
  node_.broker.setTime(now);
  if (alarm.time > now) {
    node_.turn();
  } else {  // only the store works until there is room
    node_.engine.poll();
    node_.engine.flush();
  }
  listen();
}

bool Workload::isInFlight(const std::string& backlog, int number) const {
  const auto reader = readers_.find(backlog);
  return reader != readers_.end() && std::ranges::count(reader->second.inbox.items, number, &Inbox::Item::number) != 0;
}

// It may be in the past: a message that a consumer holds expires only once it is given back.
Workload::Alarm Workload::nextAlarm() const {
  Alarm next;
  for (const auto& [backlog, messages] : model_.backlogs) {
    for (const Held& held : messages) {
      if (held.alarm() == never || held.alarm() > next.time || isInFlight(backlog, held.number)) continue;
      if (held.alarm() < next.time) next = {held.alarm(), held.number, !held.isDelayed()};
      next.backlogs.push_back(backlog);
    }
  }
  return next;
}

/// Returns false, having done nothing, if a dead letter would have to wait.
bool Workload::ring(const Alarm& alarm) {
  const bool shared = alarm.backlogs.size() > 1;
  // A store with a chunk of unsynced bytes may be busy, so the first dead letter of two must leave it short of that,
  // even with the batches before and after it padded to whole blocks.
  const bool nearlyBusy = node_.engine.journal().unsyncedBytes() > chunkBytes / 4;
  if (alarm.expires && (!hasRoomForDeadLetter() || (shared && nearlyBusy))) return false;

  const std::size_t first = history_.models.size();
  for (const std::string& backlog : alarm.backlogs) {
    // Either of two subscriptions may come first, and a crash may keep just that one's.
    if (shared) history_.models.emplace_back(history_.models[first - 1]).ringAlarm(backlog, alarm.number, first);
    model_.ringAlarm(backlog, alarm.number, first);
    ++(alarm.expires ? coverage_.expired : coverage_.cameDue);
  }
  record(broker::Ticket::None);
  node_.broker.setTime(alarm.time);
  node_.broker.dispatch();
  listen();
  return true;
}

}  // namespace roost::simulation
