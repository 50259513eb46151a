#include "broker/dead_letters.hpp"

#include "broker/names.hpp"
#include "wire/envelope.hpp"

namespace roost::broker {
namespace {

using Kind = Backlog::Kind;

constexpr std::size_t maxReasonBytes = 16 << 10;
constexpr std::string_view deadPropertyPrefix = "roostDead";

std::string_view shortened(std::string_view reason) {
  std::size_t size = std::min(reason.size(), maxReasonBytes);
  while (size < reason.size() && size > 0 && (reason[size] & 0xC0) == 0x80) --size;  // not inside a character
  return reason.substr(0, size);
}

/// `subscription` is a subscription's name, or for a timer its handler's.
std::string deadQueueName(Kind kind, const Destination& origin, std::string_view subscription) {
  std::string name(dead::queuePrefix);
  if (kind == Kind::Timers) return name + asNamePart(subscription) + ".timers";
  if (origin.isTemporary()) return name + "temporary";
  if (kind == Kind::Queue) return name + origin.name();
  return name + origin.name() + "." + (subscription.empty() ? "subscriber" : asNamePart(subscription));
}

void copyOwnProperties(const roost_message& message, std::string& properties) {
  properties.clear();
  for (const Field& field : Message(message).properties()) {
    if (!field.name.starts_with(deadPropertyPrefix)) field.appendTo(properties);
  }
}

[[noreturn]] void cannotReplay(const std::string& why) { throw Refusal(Refusal::Cause::InvalidDestination, why); }

}  // namespace

Ticket DeadLetters::bury(Slot slot, std::string_view reason, std::string_view handler, Timestamp now) {
  Entry& entry = index_[slot];
  if (waiting_.empty() && hasRoomFor(entry)) return move(slot, shortened(reason), handler, now);
  Backlog& backlog = index_.backlogOf(entry);
  index_.setState(entry, backlog, Entry::State::Condemned);
  index_.announce(slot, backlog);
  waiting_.push_back({index_.refer(slot), std::string(shortened(reason)), std::string(handler)});
  return ledger_.commit();
}

Ticket DeadLetters::expire(Slot slot, Timestamp now) {
  Backlog& backlog = index_.backlogOf(index_[slot]);
  ++backlog.counts.expired;
  if (backlog.durable && backlog.kind != Kind::Discarded) return bury(slot, "expired", "", now);
  index_.remove(slot);
  return ledger_.commit();
}

bool DeadLetters::buryWaiting(Timestamp now, std::size_t budget) {
  for (; !waiting_.empty(); waiting_.pop_front()) {
    if (budget-- == 0) return true;
    const Sentence& sentence = waiting_.front();
    const Entry* entry = index_.find(sentence.entry);
    if (entry == nullptr || index_.backlogOf(*entry).kind == Kind::Discarded) continue;
    if (!hasRoomFor(*entry)) break;
    move(sentence.entry.slot, sentence.reason, sentence.handler, now);
  }
  return false;
}

bool DeadLetters::hasRoomFor(const Entry& entry) {
  Storage& storage = ledger_.storage();
  return storage.room(storage.bodySize(entry.body), entry.has(Entry::Saved), Claimant::Reserve) == Room::Available;
}

Ticket DeadLetters::move(Slot slot, std::string_view reason, std::string_view handler, Timestamp now) {
  const Entry& entry = index_[slot];
  Backlog& source = index_.backlogOf(entry);
  roost_message letter = index_.read(entry);
  const Destination origin(letter.destination);

  copyOwnProperties(letter, properties_);
  const auto add = [&](std::string_view name, const Value& value) { Field{name, value}.appendTo(properties_); };
  add(dead::reason, reason);
  if (!handler.empty()) add(dead::handler, handler);
  add(dead::attempts, std::int32_t{entry.attempts});
  add(dead::time, now.time_since_epoch().count());
  add(dead::origin, origin.toString());
  if (!source.name.empty()) add(source.kind == Kind::Timers ? dead::timerOf : dead::subscription, source.name);
  if (!source.clientId.empty()) add(dead::clientId, source.clientId);

  Backlog& target = directory_.queue(deadQueueName(source.kind, origin, source.name), true);
  letter.properties = detail::borrow(properties_);
  letter.destination = target.destination.raw();
  letter.original_destination = origin.raw();
  ++source.counts.deadLettered;
  return replace(slot, letter, target, now);
}

Ticket DeadLetters::replay(Slot slot, const std::optional<Rights>& rights, Timestamp now) {
  roost_message message = index_.read(index_[slot]);
  Backlog& target = originOf(message, index_.backlogOf(index_[slot]), rights);
  copyOwnProperties(message, properties_);
  message.properties = detail::borrow(properties_);
  message.destination = std::exchange(message.original_destination, {});
  return replace(slot, message, target, now);
}

// Anyone who may send to a dead-letter queue can write these headers, so they count only if they lead back to it.
Backlog& DeadLetters::originOf(const roost_message& letter, const Backlog& deadQueue,
                               const std::optional<Rights>& rights) {
  const Message message(letter);
  const auto text = [&](std::string_view name) {
    const auto value = message.properties().find(name);
    return value && value->type() == ValueType::String ? value->payload() : "";
  };
  const std::optional<Destination> origin = message.originalDestination();
  if (!origin) cannotReplay("it was sent to this queue, not dead-lettered, so it has no origin");
  const Kind kind = !text(dead::timerOf).empty() ? Kind::Timers : origin->isTopic() ? Kind::Subscription : Kind::Queue;
  const std::string_view name = text(kind == Kind::Timers ? dead::timerOf : dead::subscription);
  if (deadQueueName(kind, *origin, name) != deadQueue.destination.name()) {
    cannotReplay("its origin does not belong to this dead-letter queue");
  }
  if (origin->isTemporary()) cannotReplay("it came from a temporary destination");
  if (rights && (kind == Kind::Timers || !covers(rights->send, origin->kind(), origin->name()))) {
    throw Refusal(Refusal::Cause::Forbidden, "replaying it needs the right to send to " + origin->toString());
  }
  if (kind == Kind::Queue) {
    if (origin->name().empty()) cannotReplay("its origin has no name");
    return directory_.queue(origin->name());
  }

  const std::string_view clientId = text(dead::clientId);
  const auto findUnder = [&](std::string_view owner) -> Backlog* {
    if (kind == Kind::Subscription) return directory_.findSubscription(clientId, owner);
    return handlers_.find(owner) != nullptr ? handlers_.find(owner)->timers : nullptr;
  };
  Backlog* found = findUnder(name);
  for (const auto& [current, handler] : handlers_.all()) {
    if (found == nullptr && !name.empty() && handler->timers->formerName == name) found = findUnder(current);
  }
  if (found == nullptr) cannotReplay("the subscription or handler that it came from no longer exists");
  if (rights && !covers(found->topics, origin->kind(), origin->name())) {
    throw Refusal(Refusal::Cause::Forbidden, "its subscription is no longer to " + origin->toString());
  }
  return *found;
}

Ticket DeadLetters::replace(Slot slot, const roost_message& original, Backlog& target, Timestamp now) {
  roost_message message = original;
  message.expiration_ms = message.delay_ms = 0;
  envelope_.clear();
  wire::appendEnvelope(message, envelope_);
  const Index::Summary summary(message, now);
  index_.remove(slot);
  Backlog* const targets[] = {&target};
  index_.add(envelope_, summary, targets);
  if (envelope_.capacity() > (1 << 20)) std::string().swap(envelope_);
  return index_.publish();
}

}  // namespace roost::broker
