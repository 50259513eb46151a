// The order of each type's fields on the wire, written once: `Io` is the codec's reader or its writer.
// `io(a, b, ...)` moves fields according to their C++ types; a string_view is a string.
#pragma once

#include "openwire/commands.hpp"

namespace roost::openwire::layout {

/// A byte array.
struct Raw {
  std::string_view& bytes;
};

struct Content {
  std::optional<std::string_view>& bytes;
  bool needsCount;
};

/// A field that Roost has no use for: skipped when read, and written as `blank` or as absent.
template <class Type>
struct Unused {
  Type blank{};
};
struct Magic {};
struct UnusedText {};
struct UnusedBytes {};
struct UnusedObject {};
struct UnusedArray {
  bool present = false;
};
using UnusedFlag = Unused<bool>;
using UnusedLong = Unused<std::int64_t>;

void fields(auto& io, ConnectionId& id) { io(id.value); }
void fields(auto& io, BrokerId& id) { io(id.value); }
void fields(auto& io, SessionId& id) { io(id.connection, id.value); }
void fields(auto& io, ConsumerId& id) { io(id.connection, id.session, id.value); }
void fields(auto& io, ProducerId& id) { io(id.connection, id.value, id.session); }
void fields(auto& io, LocalTransactionId& id) { io(id.value, id.connection); }
void fields(auto& io, XaTransactionId& id) { io(id.format, Raw{id.global}, Raw{id.branch}); }

void fields(auto& io, MessageId& id) {
  if (io.version() >= 10) io(id.textView);
  io(id.producer, id.producerSequence, id.brokerSequence);
}

void fields(auto& io, WireFormatInfo& info) { io(Magic{}, info.version, Raw{info.options}); }

void fields(auto& io, BrokerInfo& info) {
  io(info.header, info.brokerId, info.url, UnusedArray{}, info.name, UnusedFlag{}, UnusedFlag{}, UnusedFlag{},
     UnusedFlag{}, UnusedFlag{}, UnusedLong{}, UnusedText{}, UnusedText{});
}

void fields(auto& io, ConnectionInfo& info) {
  const UnusedFlag clientMaster{true};
  io(info.header, info.connectionId, info.clientId, info.password, info.user, UnusedArray{}, UnusedFlag{},
     info.manageable, clientMaster, info.faultTolerant, info.failoverReconnect, UnusedText{});
}

void fields(auto& io, SessionInfo& info) { io(info.header, info.sessionId); }

void fields(auto& io, ConsumerInfo& info) {
  io(info.header, info.consumerId, info.browser, info.destination, info.prefetch, info.maximumPending,
     info.dispatchAsync, info.selector);
  if (io.version() >= 10) io(info.clientId);
  io(info.subscriptionName, info.noLocal, info.exclusive, info.retroactive, info.priority, UnusedArray{},
     UnusedObject{}, UnusedFlag{}, info.optimizedAcknowledge, UnusedFlag{}, UnusedArray{});
}

void fields(auto& io, ProducerInfo& info) {
  io(info.header, info.producerId, info.destination, UnusedArray{}, UnusedFlag{}, info.windowSize);
}

void fields(auto& io, TransactionInfo& info) { io(info.header, info.connectionId, info.transactionId, info.operation); }

void fields(auto& io, DestinationInfo& info) {
  io(info.header, info.connectionId, info.destination, info.remove, info.timeoutMs, UnusedArray{});
}

void fields(auto& io, RemoveSubscriptionInfo& info) {
  io(info.header, info.connectionId, info.subscriptionName, info.clientId);
}

void fields(auto& io, KeepAliveInfo& info) { io(info.header); }
void fields(auto& io, ShutdownInfo& info) { io(info.header); }
void fields(auto& io, FlushCommand& flush) { io(flush.header); }
void fields(auto& io, RemoveInfo& info) { io(info.header, info.objectId, info.lastDeliveredSequence); }
void fields(auto& io, ControlCommand& control) { io(control.header, control.command); }
void fields(auto& io, ConnectionError& error) { io(error.header, error.exception, error.connectionId); }
void fields(auto& io, ProducerAck& ack) { io(ack.header, ack.producerId, ack.size); }

void fields(auto& io, ConsumerControl& control) {
  io(control.header, control.destination, control.close, control.consumerId, control.prefetch, UnusedFlag{},
     UnusedFlag{}, UnusedFlag{});
}

void fields(auto& io, ConnectionControl& control) {
  io(control.header, control.close, UnusedFlag{}, control.faultTolerant, UnusedFlag{}, UnusedFlag{}, UnusedText{},
     UnusedText{}, UnusedFlag{}, UnusedBytes{});
}

void fields(auto& io, MessagePull& pull) {
  io(pull.header, pull.consumerId, pull.destination, pull.timeoutMs, UnusedText{}, UnusedObject{});
}

void fields(auto& io, Message& message) {
  io(message.header, message.producerId, message.destination, message.transactionId, message.originalDestination,
     message.messageId, UnusedObject{}, message.group, message.groupSequence, message.correlationId, message.persistent,
     message.expirationMs, message.priority, message.replyTo, message.timestampMs, message.jmsType,
     Content{message.content, message.contentNeedsCount}, Raw{message.properties}, message.advisory, UnusedObject{},
     message.compressed, message.redeliveryCounter, UnusedArray{}, UnusedLong{}, message.user, UnusedFlag{},
     UnusedFlag{}, UnusedArray{}, UnusedLong{}, UnusedLong{});
  if (io.version() >= 10) io(message.firstInGroup);
  if (message.type == Message::Type::Blob) io(UnusedText{}, UnusedText{}, UnusedFlag{});
}

void fields(auto& io, MessageDispatch& dispatch) {
  io(dispatch.header, dispatch.consumerId, dispatch.destination, dispatch.message, dispatch.redeliveryCounter);
}

void fields(auto& io, MessageAck& ack) {
  io(ack.header, ack.destination, ack.transactionId, ack.consumerId, ack.type, ack.first, ack.last, ack.count,
     ack.poisonCause);
}

void fields(auto& io, Response& reply) { io(reply.header, reply.correlationId); }
void fields(auto& io, ExceptionResponse& reply) { io(reply.header, reply.correlationId, reply.exception); }
void fields(auto& io, DataArrayResponse& reply) { io(reply.header, reply.correlationId, UnusedArray{true}); }
void fields(auto& io, IntegerResponse& reply) { io(reply.header, reply.correlationId, reply.result); }

/// What travels as a type id followed by its fields.
template <class Type>
concept Object = std::same_as<Type, Message> || requires { Type::typeId; };

inline constexpr std::string_view magic = "ActiveMQ";

/// The four kinds of destination have consecutive type ids, in the order of their ROOST_ constants.
inline constexpr int destinationTypeOffset = 100 - ROOST_QUEUE;

}  // namespace roost::openwire::layout
