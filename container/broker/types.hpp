// The values that pass between the broker and its adapters.
#pragma once

#include "broker/storage.hpp"

#include <roost/message.hpp>

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace roost::broker {

/// A request that the broker will not carry out. Nothing was changed.
class Refusal : public std::runtime_error {
 public:
  enum class Cause { InvalidDestination, InvalidSelector, InvalidClientId, InvalidMessage, Forbidden, InUse, Limit };
  Refusal(Cause cause, const std::string& text) : std::runtime_error(text), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

/// Stands for a change that may not be synced yet; see Broker::isDurable. A later change has a larger ticket or None.
enum class Ticket : Sequence { None = 0 };

/// Names one outstanding delivery of one consumer. Never zero.
enum class DeliveryTag : std::uint64_t {};

/// A cap on the bytes waiting in each queue, or each subscription to a topic, that a pattern matches.
struct DestinationLimit {
  Destination pattern;
  std::uint64_t maxBytes = 0;
};

struct Limits {
  std::size_t messageBytes = 64 << 20;  // of a body
  std::size_t headerBytes = 1 << 20;    // of a message's headers and properties
  std::size_t messages = 100'000'000;
  std::size_t destinations = 100'000;          // queues and subscriptions
  std::size_t transactionBytes = 256 << 20;    // of one transaction
  std::size_t openTransactionBytes = 1 << 30;  // of all that are still open
  std::uint64_t subscriberBytes = 1 << 30;     // a non-durable subscriber further behind is closed
  std::size_t groupStateBytes = 16 << 20;
  std::size_t stateBytes = 1 << 30;
  std::size_t dedupIds = 10'000'000;
  Duration dedupWindow = std::chrono::minutes(10);
  Duration idleDestination = std::chrono::minutes(10);  // an empty, unused queue is forgotten after this
  std::vector<DestinationLimit> perDestination;         // the first match applies
};

/// What a user may do, as destination patterns. Temporary destinations need no right.
struct Rights {
  std::vector<Destination> send;
  std::vector<Destination> receive;
  std::vector<Destination> admin;
};

struct RetryPolicy {
  std::uint32_t attempts = 7;  // 0 for unlimited
  Duration delay = std::chrono::seconds(1);
  Duration delayMax = std::chrono::minutes(1);
};

struct Delivery {
  DeliveryTag tag{};
  std::string_view envelope;
  /// Where it is taken from. For a queue, it overrides the envelope's.
  roost_destination destination{};
  /// 1 the first time; above 1 means redelivered.
  std::uint32_t deliveryCount = 1;

  /// Zero, or the lane (a group, or all of an ordered handler's messages) that this delivery is in. A handler runs a
  /// lane's deliveries one at a time in the order given. Once one of them comes back in any way but a commit or a dead
  /// letter, those given after it must be released without being run, and the lane gives nothing until they have been.
  /// Numbers are small, and reused once a lane has nothing outstanding.
  std::uint32_t lane = 0;
  /// The first of its group for this consumer (JMSXGroupFirstForConsumer).
  bool firstInGroup = false;
  /// For handlers: the message's group, or its `groupBy` property.
  std::string_view group;
};

/// Where a scan stood. Any numbers are safe, so it may pass through a client's hands.
struct Bookmark {
  std::uint64_t backlog = 0;  // a hash of its name
  Sequence order = 0;
  std::vector<Slot> shortcuts;  // entries that were near there
};

/// A change to the state or timers of one handler and group.
struct GroupChange {
  enum class Kind : std::uint8_t { Set, Erase, Clear, Schedule, Cancel };
  Kind kind = Kind::Set;
  std::string_view key;
  /// For Set, one encoded Value. For Schedule, an envelope with its delay set; the broker gives it its group.
  std::string_view data;
};

struct CommitResult {
  enum class Status {
    Committed,
    Busy,  // nothing was done; try again after ClientEvents::onRoom, which comes soon
    Full   // the same, but a limit is reached, and that lasts until something is consumed: see `reason`
  };
  Status status = Status::Committed;
  Ticket ticket = Ticket::None;  // confirm once this is durable
  std::string reason;
};

/// Properties that a dead letter gains, and loses on replay.
namespace dead {
inline constexpr std::string_view queuePrefix = "DLQ.";
inline constexpr std::string_view reason = "roostDeadReason";
inline constexpr std::string_view handler = "roostDeadHandler";
inline constexpr std::string_view attempts = "roostDeadAttempts";
inline constexpr std::string_view time = "roostDeadTime";                  // milliseconds since 1970
inline constexpr std::string_view origin = "roostDeadOrigin";              // "queue://orders", "topic://prices"
inline constexpr std::string_view subscription = "roostDeadSubscription";  // when it came from one
inline constexpr std::string_view clientId = "roostDeadClientId";  // of that subscription, unless it is a handler's
inline constexpr std::string_view timerOf = "roostDeadTimerOf";    // the handler whose timer it was
}  // namespace dead

}  // namespace roost::broker
