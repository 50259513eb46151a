// The state and timers of handlers' groups.
#include "broker/handlers.hpp"
#include "wire/envelope.hpp"

namespace roost::broker {
namespace {

using Change = GroupChange::Kind;

constexpr std::size_t maxKeyBytes = 1024;

/// Roughly the memory that one key takes, so that many small ones count too.
std::size_t costOf(std::string_view key, std::size_t valueSize) { return 160 + key.size() + valueSize; }

void checkData(const GroupChange& change, const Limits& limits) {
  if (change.key.size() > maxKeyBytes) throw FormatError("a state or timer key is longer than 1,024 bytes");
  if (change.kind == Change::Set) {
    std::string_view rest = change.data;
    if (Value::decode(rest).type() > ValueType::Bytes || !rest.empty()) throw FormatError("a state value is malformed");
  } else if (change.kind == Change::Schedule) {
    const roost_message message = wire::readEnvelope(change.data);
    wire::checkCollections(message);
    if (message.body.size > limits.messageBytes) throw FormatError("a timer's message exceeds limits.message_size");
  }
}

}  // namespace

std::size_t Handlers::check(const HandlerData& handler, std::string_view name,
                            std::span<const GroupChange> changes) const {
  if (name.size() > UINT16_MAX) throw FormatError("a group's name is longer than 65,535 bytes");
  const Group* group = handler.findGroup(name);
  const std::size_t before = group != nullptr ? group->bytes : 0;
  std::size_t upperBound = before;
  for (const GroupChange& change : changes) {
    checkData(change, limits_);
    if (change.kind == Change::Set) upperBound += costOf(change.key, change.data.size());
  }
  if (upperBound <= limits_.groupStateBytes && stateBytes_ + upperBound - before <= limits_.stateBytes) {
    return upperBound - before;
  }

  // Near a limit, work out the exact size, so that a change that replaces or shrinks is not refused.
  std::size_t after = before;
  std::map<std::string_view, std::size_t> changed;
  for (const GroupChange& change : changes) {
    if (change.kind == Change::Clear) {
      after = 0;
      group = nullptr;
      changed.clear();
    }
    if (change.kind != Change::Set && change.kind != Change::Erase) continue;
    const auto [cost, isNew] = changed.try_emplace(change.key, 0);
    if (isNew && group != nullptr) {
      const auto stored = group->state.find(change.key);
      if (stored != group->state.end()) cost->second = costOf(change.key, stored->second.size);
    }
    after -= cost->second;
    after += cost->second = change.kind == Change::Set ? costOf(change.key, change.data.size()) : 0;
  }
  if (after > before && after > limits_.groupStateBytes) {
    throw Refusal(Refusal::Cause::Limit, "the state of group \"" + std::string(name) + "\" would take " +
                                             std::to_string(after) + " bytes, more than limits.group_state_size");
  }
  return after > before ? after - before : 0;
}

void Handlers::apply(HandlerData& handler, std::string_view name, std::span<const GroupChange> changes, Timestamp now) {
  handler.timers->ensureSaved(ledger_);
  const Slot slot = obtainGroup(handler, name);
  Group& group = handler.groups[slot];
  for (const GroupChange& change : changes) {
    switch (change.kind) {
      case Change::Set: set(handler, group, change.key, change.data, now); break;
      case Change::Erase: erase(handler, group, change.key); break;
      case Change::Clear: clear(handler, group); break;
      case Change::Schedule: schedule(handler, group, change.key, change.data, now); break;
      case Change::Cancel: cancel(group, change.key); break;
    }
  }
  if (handler.stateTtl && !group.state.empty() && !std::exchange(group.watched, true)) {
    handler.ageing.emplace(group.changedAt + *handler.stateTtl, slot);
  }
  tidyGroup(handler, slot);
}

void Handlers::readState(const HandlerData& handler, std::string_view name, std::string& map) const {
  const Group* group = handler.findGroup(name);
  if (group == nullptr) return;
  for (const auto& [key, value] : group->state) {
    const std::string& record = ledger_.records()[value.record].bytes;
    detail::append(map, static_cast<std::uint16_t>(key.size()));
    map.append(key).append(record, record.size() - value.size);
  }
}

Slot Handlers::obtainGroup(HandlerData& handler, std::string_view name) {
  if (const auto found = handler.groupByName.find(name); found != handler.groupByName.end()) return *found;
  const Slot slot = handler.groups.allocate();
  handler.groups[slot].name = name;
  handler.groupByName.insert(slot);
  return slot;
}

void Handlers::tidyGroup(HandlerData& handler, Slot slot) {
  const Group& group = handler.groups[slot];
  if (!group.state.empty() || !group.timers.empty() || group.watched) return;
  handler.groupByName.erase(slot);
  handler.groups.release(slot);
}

void Handlers::account(HandlerData& handler, Group& group, std::size_t removed, std::size_t added) {
  if (group.bytes != 0) --handler.stateGroups;
  group.bytes += added - removed;
  if (group.bytes != 0) ++handler.stateGroups;
  handler.stateBytes += added - removed;
  stateBytes_ += added - removed;
  group.version = group.bytes == 0 ? 0 : ++version_;
}

void Handlers::set(HandlerData& handler, Group& group, std::string_view key, std::string_view value, Timestamp now) {
  auto stored = group.state.lower_bound(key);
  const bool exists = stored != group.state.end() && stored->first == key;
  if (!exists) stored = group.state.emplace_hint(stored, key, HandlerData::StoredValue{ledger_.records().allocate()});
  account(handler, group, exists ? costOf(key, stored->second.size) : 0, costOf(key, value.size()));
  stored->second.size = static_cast<std::uint32_t>(value.size());
  group.changedAt = now;
  ledger_.saveRecord(stored->second.record, RecordKind::State,
                     {handler.timers->slot, group.name, key, now.time_since_epoch().count(), Value::decode(value)});
}

void Handlers::erase(HandlerData& handler, Group& group, std::string_view key) {
  const auto stored = group.state.find(key);
  if (stored == group.state.end()) return;
  account(handler, group, costOf(key, stored->second.size), 0);
  ledger_.dropRecord(stored->second.record);
  group.state.erase(stored);
}

void Handlers::clear(HandlerData& handler, Group& group) {
  while (!group.state.empty()) erase(handler, group, group.state.begin()->first);
}

void Handlers::schedule(HandlerData& handler, Group& group, std::string_view key, std::string_view envelope,
                        Timestamp now) {
  cancel(group, key);
  roost_message message = wire::readEnvelope(envelope);
  message.group = detail::borrow(group.name);
  message.destination = handler.boundTo.raw();
  message.flags &= ~ROOST_NON_PERSISTENT;  // its record is durable, so it is too
  scratch_.clear();
  wire::appendEnvelope(message, scratch_);
  const HandlerData::Timer timer{ledger_.records().allocate(),
                                 index_.add(scratch_, {message, now}, {&handler.timers, 1})};
  ledger_.saveRecord(timer.record, RecordKind::Timer, {handler.timers->slot, group.name, key, timer.entry});
  timerRecordByEntry_[timer.entry] = timer.record;
  group.timers.emplace(key, timer);
}

void Handlers::cancel(Group& group, std::string_view key) {
  const auto found = group.timers.find(key);
  if (found == group.timers.end()) return;
  const HandlerData::Timer timer = found->second;
  group.timers.erase(found);
  timerRecordByEntry_.erase(timer.entry);
  ledger_.dropRecord(timer.record);
  if (index_[timer.entry].state != Entry::State::InFlight) index_.remove(timer.entry);
}

void Handlers::timerRemoved(Slot entry) {
  const auto found = timerRecordByEntry_.find(entry);
  if (found == timerRecordByEntry_.end()) return;
  const Slot slot = found->second;
  timerRecordByEntry_.erase(found);
  RecordReader record(ledger_.records()[slot].bytes);
  HandlerData& handler = *bySlot_.at(record.next<Slot>());
  const Slot group = obtainGroup(handler, record.next<std::string_view>());
  handler.groups[group].timers.erase(record.next<std::string>());
  ledger_.dropRecord(slot);
  tidyGroup(handler, group);
}

void Handlers::setStateTtl(HandlerData& handler, std::optional<Duration> ttl) {
  if (handler.stateTtl == ttl) return;
  handler.stateTtl = ttl;
  std::erase(withStateTtl_, &handler);
  if (ttl) withStateTtl_.push_back(&handler);
  handler.ageing = {};
  for (Slot slot = 0; slot < handler.groups.end(); ++slot) {
    Group& group = handler.groups[slot];
    const bool wasWatched = std::exchange(group.watched, ttl && !group.state.empty());
    if (group.watched) handler.ageing.emplace(group.changedAt + *ttl, slot);
    if (wasWatched) tidyGroup(handler, slot);
  }
}

bool Handlers::expireState(Timestamp now, std::size_t budget, const Busy& busy) {
  for (HandlerData* handler : withStateTtl_) {
    while (!handler->ageing.empty() && handler->ageing.top().first <= now) {
      if (budget-- == 0) return true;
      const Slot slot = handler->ageing.top().second;
      handler->ageing.pop();
      Group& group = handler->groups[slot];
      const Timestamp expiry = group.changedAt + *handler->stateTtl;
      // A call in flight has read this state, and would write part of it back.
      if (!group.state.empty() && (expiry > now || busy(*handler, group.name))) {
        handler->ageing.emplace(expiry > now ? expiry : now + Duration(100), slot);
        continue;
      }
      clear(*handler, group);
      group.watched = false;
      tidyGroup(*handler, slot);
    }
  }
  return false;
}

std::optional<Timestamp> Handlers::nextStateExpiry() const {
  std::optional<Timestamp> next;
  for (const HandlerData* handler : withStateTtl_) {
    if (!handler->ageing.empty()) next = std::min(next.value_or(Timestamp::max()), handler->ageing.top().first);
  }
  return next;
}

bool Handlers::restore(Slot slot, RecordReader& record) {
  const auto owner = bySlot_.find(record.next<Slot>());
  if (owner == bySlot_.end()) return false;
  HandlerData& handler = *owner->second;
  const auto name = record.next<std::string_view>();
  const auto key = record.next<std::string_view>();
  if (record.kind() == RecordKind::Timer) {
    const Slot entry = record.next<Slot>();
    if (entry >= index_.entries().end() || index_[entry].backlog != handler.timers->slot) return false;
    if (!timerRecordByEntry_.emplace(entry, slot).second) return false;
    return handler.groups[obtainGroup(handler, name)].timers.emplace(key, HandlerData::Timer{slot, entry}).second;
  }
  Group& group = handler.groups[obtainGroup(handler, name)];
  group.changedAt = std::max(group.changedAt, Timestamp(Duration(record.next<std::int64_t>())));
  scratch_.clear();
  record.next<Value>().appendTo(scratch_);
  if (!group.state.emplace(key, HandlerData::StoredValue{slot, std::uint32_t(scratch_.size())}).second) return false;
  account(handler, group, 0, costOf(key, scratch_.size()));
  return true;
}

}  // namespace roost::broker
