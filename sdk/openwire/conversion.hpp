// Between an OpenWire message and a roost_message. One thread at a time for each converter.
//
// What OpenWire has no field for travels as a property, which the other direction removes again. A message id of the
// form `connection:session:producer:sequence` becomes those four fields, and any other travels as the text view, so
// that each comes back unchanged.
#pragma once

#include "openwire/commands.hpp"
#include "openwire/scratch.hpp"

#include <roost/value.hpp>

namespace roost::openwire {

inline constexpr std::string_view delayProperty = "AMQ_SCHEDULED_DELAY";
inline constexpr std::string_view dedupIdProperty = "roostDedupId";
inline constexpr std::string_view objectTypeProperty = "roostObjectType";

/// The result borrows from `id`.
MessageId parseMessageId(std::string_view id);

/// The id as JMS shows it: the text view, or else what this appends to `text`.
std::string_view formatMessageId(const MessageId& id, std::string& text);

/// Each result borrows from its argument and from the converter, until the converter's next call. A FormatError from
/// here is about that message alone: the connection can go on.
class MessageConverter {
 public:
  /// Nothing inflates to more than `maxBodyBytes`.
  explicit MessageConverter(std::size_t maxBodyBytes) : maxBodyBytes_(maxBodyBytes) {}

  /// For a broker: what a producer sent, with well-formed collections and valid text. A delay moves the expiration
  /// back by as much. Blob messages, and cron or repeating schedules, are refused.
  roost_message fromSend(const Message& message);

  /// For a broker: `message` as delivered from its `destination` for the `delivery_count`th time, without its delay.
  /// The caller sets the consumer id, and the message's `messageId.brokerSequence` and `firstInGroup`.
  MessageDispatch toDispatch(const roost_message& message);

  /// For a client: a stamped message (see wire::stamp). The caller sets the header, the transaction and the producer
  /// id; and the message id, unless `message` has one.
  Message toSend(const roost_message& message);

  /// For a client: a dispatch that has a message, with its delivery count and redelivered flag.
  roost_message fromDispatch(const MessageDispatch& dispatch);

 private:
  roost_message read(const Message& message, bool scheduling);
  void readBody(const Message& message, roost_message& result);
  void write(const roost_message& message, std::int64_t delayMs, Message& result);
  void writeBody(const roost_message& message, Message& result);

  std::size_t maxBodyBytes_;
  Scratch scratch_;
};

}  // namespace roost::openwire
