// A received message, as a view: in a handler, it and all that it returns are valid for the call.
#pragma once

#include <roost/abi.h>
#include <roost/collections.hpp>
#include <roost/destination.hpp>

#include <chrono>
#include <optional>

namespace roost {

using Duration = std::chrono::milliseconds;
using Timestamp = std::chrono::time_point<std::chrono::system_clock, Duration>;

/// Longer ones are cut to this, so that a time plus a delay plus a time to live cannot overflow.
inline constexpr Duration longestDuration(std::int64_t{1} << 60);

inline constexpr int defaultPriority = 4;
inline constexpr int highestPriority = 9;

enum class MessageKind : std::uint8_t {
  Empty = ROOST_BODY_EMPTY,
  Text = ROOST_BODY_TEXT,
  Bytes = ROOST_BODY_BYTES,
  Map = ROOST_BODY_MAP,
  Stream = ROOST_BODY_STREAM,
  Object = ROOST_BODY_OBJECT
};

/// "empty", "text", "bytes", "map", "stream" or "object".
inline std::string_view toString(MessageKind kind) {
  constexpr std::array<std::string_view, 6> names{"empty", "text", "bytes", "map", "stream", "object"};
  return names.at(static_cast<std::size_t>(kind));
}

/// An object body. Roost never interprets either part.
struct ObjectView {
  std::string_view typeName;
  Bytes bytes;
};

class Message {
 public:
  explicit Message(const roost_message& raw) : raw_(&raw) {}

  MessageKind kind() const { return static_cast<MessageKind>(raw_->kind); }

  /// A text or bytes body; empty for an empty message. The body accessors throw FormatError on another kind.
  std::string_view text() const {
    return kind() == MessageKind::Bytes || kind() == MessageKind::Empty ? detail::view(raw_->body)
                                                                        : body(MessageKind::Text);
  }
  Bytes bytes() const { return detail::asBytes(text()); }
  MapView map() const { return MapView(body(MessageKind::Map)); }
  ListView stream() const { return ListView(body(MessageKind::Stream)); }
  ObjectView object() const { return {detail::view(raw_->object_type), detail::asBytes(body(MessageKind::Object))}; }

  MapView properties() const { return MapView(detail::view(raw_->properties)); }

  /// Empty when absent. Throws FormatError when the value does not convert (see Value::as).
  template <class T>
  std::optional<T> property(std::string_view name) const {
    return properties().get<T>(name);
  }

  std::string_view id() const { return detail::view(raw_->id); }
  std::string_view correlationId() const { return detail::view(raw_->correlation_id); }
  std::string_view type() const { return detail::view(raw_->type); }
  std::string_view group() const { return detail::view(raw_->group); }
  int groupSequence() const { return raw_->group_sequence; }
  std::string_view dedupId() const { return detail::view(raw_->dedup_id); }
  std::string_view user() const { return detail::view(raw_->user); }
  Destination destination() const { return Destination(raw_->destination); }
  std::optional<Destination> replyTo() const { return optional(raw_->reply_to); }
  std::optional<Destination> originalDestination() const { return optional(raw_->original_destination); }
  int priority() const { return raw_->priority; }
  Timestamp timestamp() const { return Timestamp(Duration(raw_->timestamp_ms)); }
  std::optional<Timestamp> expiration() const {
    if (raw_->expiration_ms == 0) return std::nullopt;
    return Timestamp(Duration(raw_->expiration_ms));
  }
  bool persistent() const { return (raw_->flags & ROOST_NON_PERSISTENT) == 0; }
  bool redelivered() const { return (raw_->flags & ROOST_REDELIVERED) != 0; }

  /// 1 on the first delivery.
  int deliveryCount() const { return static_cast<int>(raw_->delivery_count); }

  const roost_message& raw() const { return *raw_; }

 private:
  static std::optional<Destination> optional(const roost_destination& raw) {
    if (raw.kind == ROOST_NO_DESTINATION) return std::nullopt;
    return Destination(raw);
  }

  std::string_view body(MessageKind wanted) const {
    if (kind() != wanted) {
      throw FormatError("the message's body is " + std::string(toString(kind())) + ", not " +
                        std::string(toString(wanted)));
    }
    return detail::view(raw_->body);
  }

  const roost_message* raw_;
};

}  // namespace roost
