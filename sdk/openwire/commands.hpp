// OpenWire's commands as plain values that borrow their text and bytes. Text is ordinary UTF-8, and empty text stands
// for an absent string. Fields that only networks of brokers use are left out: the codec skips them or writes blanks.
#pragma once

#include <roost/abi.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

namespace roost::openwire {

/// For `emplace`: makes a Type with its default values, in place. `Type()` would first zero all of it, which for a
/// message takes as long as decoding it.
template <class Type>
struct Defaults {
  operator Type() const noexcept {  // NOLINT(*-explicit-*)
    Type made;
    return made;
  }
};

// ---- Identifiers. A destination is a roost_destination, absent when its kind is ROOST_NO_DESTINATION.

struct ConnectionId {
  static constexpr std::uint8_t typeId = 120;
  std::string_view value;
};

struct SessionId {
  static constexpr std::uint8_t typeId = 121;
  std::string_view connection;
  std::int64_t value = 0;
};

struct ConsumerId {
  static constexpr std::uint8_t typeId = 122;
  std::string_view connection;
  std::int64_t session = 0;
  std::int64_t value = 0;
};

struct ProducerId {
  static constexpr std::uint8_t typeId = 123;
  std::string_view connection;
  std::int64_t session = 0;
  std::int64_t value = 0;
};

struct BrokerId {
  static constexpr std::uint8_t typeId = 124;
  std::string_view value;
};

struct MessageId {
  static constexpr std::uint8_t typeId = 110;
  std::string_view textView;
  ProducerId producer;
  std::int64_t producerSequence = 0;
  std::int64_t brokerSequence = 0;
};

struct LocalTransactionId {
  static constexpr std::uint8_t typeId = 111;
  std::int64_t value = 0;
  ConnectionId connection;
};

struct XaTransactionId {
  static constexpr std::uint8_t typeId = 112;
  std::int32_t format = 0;
  std::string_view global;
  std::string_view branch;
};

using TransactionId = std::variant<std::monostate, LocalTransactionId, XaTransactionId>;

/// A Java exception. Its class name is only ever text.
struct Exception {
  std::string_view className;
  std::string_view text;
};

// ---- Commands

/// Made and read by negotiation.hpp.
struct WireFormatInfo {
  static constexpr std::uint8_t typeId = 1;
  std::int32_t version = 0;
  std::string_view options;  // a primitive map
};

struct Header {
  std::int32_t commandId = 0;
  bool responseRequired = false;
};

struct BrokerInfo {
  static constexpr std::uint8_t typeId = 2;
  Header header;
  BrokerId brokerId;
  std::string_view url;
  std::string_view name;
};

struct ConnectionInfo {
  static constexpr std::uint8_t typeId = 3;
  Header header;
  ConnectionId connectionId;
  std::string_view clientId;
  std::string_view user;
  std::string_view password;
  bool manageable = false;
  bool faultTolerant = false;
  bool failoverReconnect = false;
};

struct SessionInfo {
  static constexpr std::uint8_t typeId = 4;
  Header header;
  SessionId sessionId;
};

struct ConsumerInfo {
  static constexpr std::uint8_t typeId = 5;
  Header header;
  ConsumerId consumerId;
  bool browser = false;
  roost_destination destination{};
  std::int32_t prefetch = 0;
  std::int32_t maximumPending = 0;
  bool dispatchAsync = true;
  std::string_view selector;
  std::string_view clientId;
  std::string_view subscriptionName;
  bool noLocal = false;
  bool exclusive = false;
  bool retroactive = false;
  std::int8_t priority = 0;
  bool optimizedAcknowledge = false;
};

struct ProducerInfo {
  static constexpr std::uint8_t typeId = 6;
  Header header;
  ProducerId producerId;
  roost_destination destination{};
  std::int32_t windowSize = 0;
};

struct TransactionInfo {
  static constexpr std::uint8_t typeId = 7;
  /// As received, so it may be none of these.
  enum class Operation : std::int8_t { Begin, Prepare, CommitOnePhase, CommitTwoPhase, Rollback, Recover, Forget, End };
  Header header;
  ConnectionId connectionId;
  TransactionId transactionId;
  Operation operation = Operation::Begin;
};

struct DestinationInfo {
  static constexpr std::uint8_t typeId = 8;
  Header header;
  ConnectionId connectionId;
  roost_destination destination{};
  bool remove = false;
  std::int64_t timeoutMs = 0;
};

struct RemoveSubscriptionInfo {
  static constexpr std::uint8_t typeId = 9;
  Header header;
  ConnectionId connectionId;
  std::string_view subscriptionName;
  std::string_view clientId;
};

struct KeepAliveInfo {
  static constexpr std::uint8_t typeId = 10;
  Header header;
};

struct ShutdownInfo {
  static constexpr std::uint8_t typeId = 11;
  Header header;
};

struct RemoveInfo {
  static constexpr std::uint8_t typeId = 12;
  static constexpr std::int64_t noneDelivered = -1;
  static constexpr std::int64_t unknownDelivered = -2;
  Header header;
  std::variant<std::monostate, ConnectionId, SessionId, ConsumerId, ProducerId> objectId;
  std::int64_t lastDeliveredSequence = unknownDelivered;
};

struct ControlCommand {
  static constexpr std::uint8_t typeId = 14;
  Header header;
  std::string_view command;
};

struct FlushCommand {
  static constexpr std::uint8_t typeId = 15;
  Header header;
};

struct ConnectionError {
  static constexpr std::uint8_t typeId = 16;
  Header header;
  Exception exception;
  ConnectionId connectionId;
};

struct ConsumerControl {
  static constexpr std::uint8_t typeId = 17;
  Header header;
  roost_destination destination{};
  bool close = false;
  ConsumerId consumerId;
  std::int32_t prefetch = 0;
};

struct ConnectionControl {
  static constexpr std::uint8_t typeId = 18;
  Header header;
  bool close = false;
  bool faultTolerant = false;
};

struct ProducerAck {
  static constexpr std::uint8_t typeId = 19;
  Header header;
  ProducerId producerId;
  std::int32_t size = 0;
};

struct MessagePull {
  static constexpr std::uint8_t typeId = 20;
  Header header;
  ConsumerId consumerId;
  roost_destination destination{};
  std::int64_t timeoutMs = 0;
};

/// All seven message types. conversion.hpp turns one into a roost_message and back.
struct Message {
  enum class Type : std::uint8_t { Empty = 23, Bytes, Map, Object, Stream, Text, Blob };
  Header header;
  Type type = Type::Empty;
  ProducerId producerId;
  roost_destination destination{};
  TransactionId transactionId;
  roost_destination originalDestination{};
  MessageId messageId;
  std::string_view group;
  std::int32_t groupSequence = 0;
  std::string_view correlationId;
  bool persistent = false;
  std::int64_t expirationMs = 0;
  std::int8_t priority = 0;
  roost_destination replyTo{};
  std::int64_t timestampMs = 0;
  std::string_view jmsType;
  std::optional<std::string_view> content;
  /// Only for encoding: `content` still lacks the count that a text body starts with. It saves copying the text.
  bool contentNeedsCount = false;
  std::string_view properties;              // a primitive map
  std::optional<DestinationInfo> advisory;  // any other data structure is skipped
  bool compressed = false;
  std::int32_t redeliveryCounter = 0;
  std::string_view user;
  bool firstInGroup = false;
};

struct MessageDispatch {
  static constexpr std::uint8_t typeId = 21;
  Header header;
  ConsumerId consumerId;
  roost_destination destination{};
  std::optional<Message> message;  // absent at the end of a browse or a pull
  std::int32_t redeliveryCounter = 0;
};

struct MessageAck {
  static constexpr std::uint8_t typeId = 22;
  /// As received, so it may be none of these.
  enum class Type : std::int8_t { Delivered, Poison, Standard, Redelivered, Individual, Unmatched, Expired };
  Header header;
  roost_destination destination{};
  TransactionId transactionId;
  ConsumerId consumerId;
  Type type = Type::Standard;
  std::optional<MessageId> first;
  std::optional<MessageId> last;
  std::int32_t count = 0;
  Exception poisonCause;
};

struct Response {
  static constexpr std::uint8_t typeId = 30;
  Header header;
  std::int32_t correlationId = 0;
};

struct ExceptionResponse {
  static constexpr std::uint8_t typeId = 31;
  Header header;
  std::int32_t correlationId = 0;
  Exception exception;
};

/// Always written with an empty array; a received array is skipped.
struct DataArrayResponse {
  static constexpr std::uint8_t typeId = 33;
  Header header;
  std::int32_t correlationId = 0;
};

struct IntegerResponse {
  static constexpr std::uint8_t typeId = 34;
  Header header;
  std::int32_t correlationId = 0;
  std::int32_t result = 0;
};

using Command = std::variant<WireFormatInfo, Message, MessageDispatch, MessageAck, Response, BrokerInfo, ConnectionInfo,
                             SessionInfo, ConsumerInfo, ProducerInfo, TransactionInfo, DestinationInfo,
                             RemoveSubscriptionInfo, KeepAliveInfo, ShutdownInfo, RemoveInfo, ControlCommand,
                             FlushCommand, ConnectionError, ConsumerControl, ConnectionControl, ProducerAck,
                             MessagePull, ExceptionResponse, DataArrayResponse, IntegerResponse>;

}  // namespace roost::openwire
