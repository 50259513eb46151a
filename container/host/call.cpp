#include "host/call.hpp"

#include "wire/envelope.hpp"
#include "wire/utf8.hpp"

#include <random>

namespace roost::host {
namespace {

constexpr std::string_view traceparentName = "traceparent";
constexpr std::string_view tracestateName = "tracestate";
constexpr std::size_t longestReason = 16 << 10;
constexpr std::size_t firstMessageSize = offsetof(roost_message, body) + sizeof(roost_bytes);

/// 80 random bits, so that instances on any machine need not agree on anything.
std::string uniqueName() {
  constexpr std::string_view digits = "0123456789abcdefghijklmnopqrstuv";
  std::random_device source;
  std::string name;
  while (name.size() < 16) {
    for (unsigned bits = source(), count = 0; count < 4; ++count, bits >>= 5) name += digits[bits & 31];
  }
  return name;
}

roost_message copyFromPlugin(const roost_message* given) {
  if (given == nullptr || given->size < firstMessageSize) {
    throw std::invalid_argument("a roost_message must begin with its size");
  }
  static_assert(firstMessageSize == sizeof(roost_message), "zero the members that an earlier plugin does not have");
  roost_message message = *given;
  if (message.kind > ROOST_BODY_OBJECT) throw std::invalid_argument("a message's body is of an unknown kind");
  if (message.priority > highestPriority) throw std::invalid_argument("a priority is from 0 to 9");
  if (message.reply_to.kind > ROOST_TEMPORARY_TOPIC) throw std::invalid_argument("reply_to is of an unknown kind");
  wire::checkCollections(message);
  message.user = {};
  message.original_destination = {};
  return message;
}

void checkKey(std::string_view key) {
  if (key.empty() || !std::in_range<std::uint16_t>(key.size())) {
    throw std::invalid_argument("a key of state or of a timer has 1 to 65,535 bytes");
  }
}

void checkStateValue(std::string_view encoded) {
  const ValueType type = Value::decode(encoded).type();
  if (type == ValueType::Null || type > ValueType::Bytes || !encoded.empty()) {
    throw std::invalid_argument("state holds numbers, booleans, strings and bytes");
  }
}

}  // namespace

Call::Call() : lastId_("ID:" + uniqueName() + ":1:1:0") {}

const roost_message& Call::begin(const Input& input) {
  input_ = &input;
  outcome_ = Outcome::Commit;
  refused_ = false;
  receipt_.clear();
  effects_.clear();
  traceparent_ = tracestate_ = {};

  new (&message_) roost_message(wire::readEnvelope(input.envelope));  // assigning would cost a copy
  message_.delivery_count = input.deliveryCount;
  if (input.deliveryCount > 1) message_.flags |= ROOST_REDELIVERED;
  if (input.destination.kind != ROOST_NO_DESTINATION) message_.destination = input.destination;
  if (!input.group.empty()) message_.group = detail::borrow(input.group);
  for (const Field& field : MapView(detail::view(message_.properties))) {
    if (field.value.type() != ValueType::String) continue;
    if (field.name == traceparentName) traceparent_ = field.value.payload();
    if (field.name == tracestateName) tracestate_ = field.value.payload();
  }
  return message_;
}

Result Call::finish() {
  GroupState* state = std::exchange(input_, nullptr)->state;
  if (outcome_ == Outcome::Commit) {
    if (state != nullptr) state->commit();
    return {.effects = effects_.bytes(), .receipt = receipt_};
  }
  if (state != nullptr) state->rollBack();
  return {.outcome = outcome_, .reason = reason_, .delay = delay_};
}

void Call::setOutcome(Outcome outcome, std::string_view reason, std::optional<Duration> delay) {
  if (refused_) return;
  outcome_ = outcome;
  reason_ = wire::repairUtf8(reason.empty() ? "no reason given" : reason.substr(0, longestReason));
  delay_ = delay;
}

void Call::refuse(const std::string& reason) {
  setOutcome(Outcome::Reject, reason);
  refused_ = true;
  throw std::logic_error(reason);
}

void Call::send(roost_destination destination, const roost_message* given) {
  if (destination.kind == ROOST_NO_DESTINATION || destination.kind > ROOST_TEMPORARY_TOPIC ||
      destination.name.size == 0) {
    throw std::invalid_argument("a message needs a named queue or topic to go to");
  }
  roost_message message = copyFromPlugin(given);
  message.destination = destination;
  addMessage(Effect::Kind::Send, {}, message);
}

void Call::reply(const roost_message* given) {
  if (message_.reply_to.kind == ROOST_NO_DESTINATION) refuse("cannot reply: the message has no reply-to destination");
  roost_message message = copyFromPlugin(given);
  message.destination = message_.reply_to;
  if (message.correlation_id.size == 0) message.correlation_id = message_.correlation_id;
  if (message.correlation_id.size == 0) message.correlation_id = message_.id;
  if (message.group.size == 0) message.group = message_.group;
  addMessage(Effect::Kind::Send, {}, message);
}

void Call::schedule(std::string_view key, std::int64_t delayMs, const roost_message* given) {
  state();
  checkKey(key);
  roost_message message = copyFromPlugin(given);
  message.destination = message_.destination;
  message.group = message_.group;
  message.delay_ms = delayMs;
  addMessage(Effect::Kind::Schedule, key, message);
}

void Call::addMessage(Effect::Kind kind, std::string_view key, roost_message& message) {
  if (!traceparent_.empty()) passTraceOn(message);
  message.id = nextId();
  wire::stamp(message, input_->now);
  wire::writeEnvelope(message, effects_.add(kind, key, wire::envelopeSize(message)));
}

void Call::passTraceOn(roost_message& message) {
  const MapView properties(detail::view(message.properties));
  if (properties.contains(traceparentName)) return;
  tracedProperties_ = properties.encoded();
  Field{traceparentName, traceparent_}.appendTo(tracedProperties_);
  if (!tracestate_.empty()) setField(tracedProperties_, tracestateName, tracestate_);
  message.properties = detail::borrow(tracedProperties_);
}

// Counts in decimal, in place.
roost_bytes Call::nextId() {
  std::size_t at = lastId_.size() - 1;
  for (; lastId_[at] == '9'; --at) lastId_[at] = '0';
  if (lastId_[at] == ':') {
    lastId_.insert(at + 1, 1, '1');
  } else {
    ++lastId_[at];
  }
  return detail::borrow(lastId_);
}

GroupState& Call::state() {
  if (input_->state != nullptr) return *input_->state;
  if (!input_->whyNoState.empty()) refuse(std::string(input_->whyNoState));
  refuse(
      "state and timers belong to a message group, and this message has no group; send it with a group, or give the "
      "handler group_by or ordered = true");
}

void Call::change(const Effect& effect) {
  if (effect.kind != Effect::Kind::Clear) checkKey(effect.key);
  if (effect.kind == Effect::Kind::Set) checkStateValue(effect.data);
  apply(effect);
}

void Call::apply(const Effect& effect) {
  if (effect.kind == Effect::Kind::Send) return effects_.add(effect);
  GroupState& group = state();
  effects_.add(effect);
  if (effect.kind == Effect::Kind::Set) group.set(effect.key, effect.data);
  if (effect.kind == Effect::Kind::Erase) group.erase(effect.key);
  if (effect.kind == Effect::Kind::Clear) group.clear();
}

void Call::replay(std::string_view effects) {
  const std::string copy(effects);  // they may be this call's own, which move as the buffer grows
  for (std::string_view rest = copy; !rest.empty();) {
    const Effect effect = Effect::decode(rest);
    if (effect.kind == Effect::Kind::Send || effect.kind == Effect::Kind::Schedule) {
      wire::checkCollections(wire::readEnvelope(effect.data));
      apply(effect);
    } else {
      change(effect);
    }
  }
}

}  // namespace roost::host
