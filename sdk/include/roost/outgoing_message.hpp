// A message being built for sending. It owns its contents and may be sent any number of times.
#pragma once

#include <roost/message.hpp>
#include <roost/units.hpp>

#include <bit>
#include <initializer_list>
#include <vector>

namespace roost {

namespace detail {
/// Sets the fields of one encoded map. After the first few it keeps the names' hashes, so that a new name takes no
/// walk.
class FieldSetter {
 public:
  void set(std::string& map, std::string_view name, const Value& value) {
    if (++calls_ <= mostWalks) return setField(map, name, value);
    if (2 * count_ >= hashes_.size()) index(MapView(map));
    remember(name) ? Field{name, value}.appendTo(map) : setField(map, name, value);
  }

 private:
  static constexpr std::size_t mostWalks = 12;

  void index(MapView map) {
    hashes_.assign(std::bit_ceil(8 * (map.size() + 1)), 0);
    count_ = 0;
    for (const Field& field : map) remember(field.name);
  }

  /// Returns true if the name is certainly new.
  bool remember(std::string_view name) {
    const std::size_t hash = std::hash<std::string_view>()(name) | 1;
    for (std::size_t at = hash >> 1;; ++at) {
      std::size_t& slot = hashes_[at & (hashes_.size() - 1)];
      if (slot == hash) return false;
      if (slot != 0) continue;
      slot = hash;
      ++count_;
      return true;
    }
  }

  std::vector<std::size_t> hashes_;  // open addressing; 0 is a free slot
  std::size_t count_ = 0;
  std::size_t calls_ = 0;
};
}  // namespace detail

class OutgoingMessage {
 public:
  explicit OutgoingMessage(MessageKind kind, std::string_view body = {}, std::string_view objectType = {})
      : kind_(kind), objectType_(objectType), body_(body) {}

  /// See `copyOf`.
  explicit OutgoingMessage(const Message& source)
      : kind_(source.kind()),
        nullBody_((source.raw().flags & ROOST_NULL_BODY) != 0),
        priority_(source.priority()),
        persistent_(source.persistent()),
        groupSequence_(source.groupSequence()),
        expirationMs_(source.raw().expiration_ms),
        replyTo_(source.replyTo()),
        correlationId_(source.correlationId()),
        type_(source.type()),
        group_(source.group()),
        objectType_(detail::view(source.raw().object_type)),
        properties_(source.properties().encoded()),
        body_(detail::view(source.raw().body)) {}

  OutgoingMessage& property(std::string_view name, const Value& value) {
    if (name.empty()) throw std::invalid_argument("a property needs a name");
    propertySetter_.set(properties_, name, value);
    return *this;
  }
  OutgoingMessage& withoutProperty(std::string_view name) {
    eraseField(properties_, name);
    return *this;
  }

  /// Sets an entry of a map body.
  OutgoingMessage& set(std::string_view name, const Value& value) {
    if (kind_ != MessageKind::Map) throw FormatError("set() needs a map message");
    bodySetter_.set(body_, name, value);
    return *this;
  }

  /// Adds a value to a stream body.
  OutgoingMessage& append(const Value& value) {
    if (kind_ != MessageKind::Stream) throw FormatError("append() needs a stream message");
    value.appendTo(body_);
    return *this;
  }

  OutgoingMessage& priority(int level) {
    if (level < 0 || level > highestPriority) throw std::invalid_argument("a priority is from 0 to 9");
    return assign(priority_, level);
  }

  /// Counted from when the message is due. Zero is for ever.
  OutgoingMessage& timeToLive(AnyDuration duration) {
    expirationMs_ = 0;
    return assign(timeToLive_, notNegative(duration, "a time to live"));
  }
  OutgoingMessage& delay(AnyDuration duration) { return assign(delay_, notNegative(duration, "a delay")); }
  OutgoingMessage& persistent(bool on = true) { return assign(persistent_, on); }
  OutgoingMessage& group(std::string_view name) { return assign(group_, name); }
  OutgoingMessage& groupSequence(int number) { return assign(groupSequence_, number); }
  OutgoingMessage& replyTo(const Destination& destination) { return assign(replyTo_, destination); }
  OutgoingMessage& correlationId(std::string_view id) { return assign(correlationId_, id); }
  OutgoingMessage& type(std::string_view name) { return assign(type_, name); }
  OutgoingMessage& dedupId(std::string_view id) { return assign(dedupId_, id); }

  /// What a producer gives to messages that do not choose for themselves.
  struct Defaults {
    bool persistent;
    int priority;
    Duration timeToLive;
  };

  /// The message without id, timestamp or destination; valid while this object is unchanged.
  roost_message raw(const Defaults& defaults = {true, defaultPriority, Duration::zero()}) const {
    roost_message raw{};
    raw.size = sizeof raw;
    raw.kind = static_cast<std::uint8_t>(kind_);
    raw.priority = static_cast<std::uint8_t>(priority_.value_or(defaults.priority));
    raw.flags = ROOST_HAS_PRIORITY;
    if (!persistent_.value_or(defaults.persistent)) raw.flags |= ROOST_NON_PERSISTENT;
    if (nullBody_) raw.flags |= ROOST_NULL_BODY;
    raw.group_sequence = groupSequence_;
    raw.expiration_ms = expirationMs_;
    raw.time_to_live_ms = timeToLive_.value_or(defaults.timeToLive).count();
    raw.delay_ms = delay_.count();
    if (replyTo_) raw.reply_to = replyTo_->raw();
    raw.correlation_id = detail::borrow(correlationId_);
    raw.type = detail::borrow(type_);
    raw.group = detail::borrow(group_);
    raw.dedup_id = detail::borrow(dedupId_);
    raw.object_type = detail::borrow(objectType_);
    raw.properties = detail::borrow(properties_);
    raw.body = detail::borrow(body_);
    return raw;
  }

 private:
  template <class Member, class Given>
  OutgoingMessage& assign(Member& member, const Given& given) {
    member = given;
    return *this;
  }

  static Duration notNegative(Duration duration, const char* what) {
    if (duration < Duration::zero()) throw std::invalid_argument(std::string(what) + " cannot be negative");
    return duration;
  }

  MessageKind kind_;
  bool nullBody_ = false;
  std::optional<int> priority_;
  std::optional<bool> persistent_;
  int groupSequence_ = 0;
  std::int64_t expirationMs_ = 0;
  std::optional<Duration> timeToLive_;
  Duration delay_{0};
  std::optional<Destination> replyTo_;
  std::string correlationId_, type_, group_, dedupId_, objectType_, properties_, body_;
  detail::FieldSetter propertySetter_, bodySetter_;
};

inline OutgoingMessage emptyMessage() { return OutgoingMessage(MessageKind::Empty); }
inline OutgoingMessage textMessage(std::string_view text) { return OutgoingMessage(MessageKind::Text, text); }
inline OutgoingMessage bytesMessage(std::string_view bytes) { return OutgoingMessage(MessageKind::Bytes, bytes); }
inline OutgoingMessage bytesMessage(Bytes bytes) { return bytesMessage(detail::asText(bytes)); }
inline OutgoingMessage bytesMessage(std::span<const unsigned char> bytes) { return bytesMessage(std::as_bytes(bytes)); }

inline OutgoingMessage mapMessage(std::initializer_list<Field> fields = {}) {
  OutgoingMessage message(MessageKind::Map);
  for (const Field& field : fields) message.set(field.name, field.value);
  return message;
}

inline OutgoingMessage streamMessage(std::initializer_list<Value> values = {}) {
  OutgoingMessage message(MessageKind::Stream);
  for (const Value& value : values) message.append(value);
  return message;
}

inline OutgoingMessage objectMessage(std::string_view typeName, std::string_view serialized) {
  return OutgoingMessage(MessageKind::Object, serialized, typeName);
}
inline OutgoingMessage objectMessage(std::string_view typeName, Bytes serialized) {
  return objectMessage(typeName, detail::asText(serialized));
}

/// A new message with the body, properties and headers of `message`, less its id, timestamp, delay and dedup id.
inline OutgoingMessage copyOf(const Message& message) { return OutgoingMessage(message); }

}  // namespace roost
