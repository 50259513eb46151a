// All that the runtime asks of a broker: subscribe, take deliveries, commit, fail. Every call in either direction is
// on the broker thread and returns without waiting.
#pragma once

#include <roost/message.hpp>

#include <memory>
#include <optional>
#include <span>
#include <string>

namespace roost::runtime {

/// What a handler's pool consumes, and how its failures are retried.
struct Binding {
  std::string handler;
  std::string renamedFrom;
  Destination destination;
  std::string selector;
  bool durable = true;
  bool ordered = false;
  std::string groupBy;
  std::uint32_t attempts = 0;  // 0 for unlimited
  Duration retryDelay{};
  Duration retryDelayMax{};
  std::optional<Duration> stateTtl;

  bool operator==(const Binding&) const = default;
};

/// Names one outstanding delivery of one feed.
enum class DeliveryTag : std::uint64_t {};

struct Delivery {
  DeliveryTag tag{};
  std::string_view envelope;
  roost_destination destination{};  // overrides the envelope's, if it is a queue
  std::uint32_t deliveryCount = 1;

  /// Zero, or a small number shared by deliveries that must run one at a time in the order given; it may be reused once
  /// none of them is outstanding. When one is released or retried, the runtime releases those behind it, and the feed
  /// gives the lane nothing until all are back or settled.
  std::uint32_t lane = 0;
  std::string_view group;
};

/// A change to the state or timers of one handler and group.
struct GroupChange {
  enum class Kind : std::uint8_t { Set, Erase, Clear, Schedule, Cancel };
  Kind kind = Kind::Set;
  std::string_view key;
  std::string_view data;  // an encoded Value for Set, an envelope for Schedule
};

/// What one call did.
struct Effects {
  std::span<const std::string_view> sends;  // stamped envelopes that name their destinations
  std::string_view group;
  std::span<const GroupChange> changes;
  std::string_view receipt;  // if any, for FeedEvents::onSettled
};

struct CommitResult {
  enum class Status {
    /// The delivery is no longer outstanding. A provider that later loses the commit delivers the message again.
    Taken,
    Busy,    // nothing was done; try again after FeedEvents::onRoom, which comes soon
    Full,    // the same, but it may last; `reason` says why
    Failed,  // nothing was done, for `reason`, which costs an attempt
    Refused  // the same, and no attempt would do better
  };
  Status status = Status::Taken;
  std::string reason;
};

/// Never called from inside a call on the feed.
class FeedEvents {
 public:
  virtual ~FeedEvents() = default;

  /// The views are valid for this call, which may use Feed::setWindow, hold, stateVersion and readState only.
  virtual void onDelivery(const Delivery& delivery) = 0;
  virtual void onRoom() = 0;

  /// The commit that carried this receipt is durable, so its message cannot return.
  virtual void onSettled(std::string_view receipt) = 0;

  /// An external broker has refused a commit that was Taken. The message is retried, or else was dead-lettered.
  virtual void onCommitFailed(std::string_view /*messageId*/, std::string_view /*reason*/,
                              std::optional<Duration> /*retryIn*/) {}

  /// The feed has ended and taken back its deliveries, so its tags are now ignored. The runtime subscribes again.
  virtual void onClosed(std::string_view reason) = 0;
};

/// One handler's consumer. Destroying it gives back what is outstanding, marked redelivered.
class Feed {
 public:
  virtual ~Feed() = default;

  /// The most deliveries outstanding at once, in all and in one lane. It starts at zero.
  virtual void setWindow(std::uint32_t total, std::uint32_t perLane) = 0;

  /// Stops or restarts delivery at once, whatever the window.
  virtual void hold(bool held) = 0;

  /// An operator has paused the handler, so whatever was fetched ahead for it should go to other consumers.
  virtual void setPaused(bool /*paused*/) {}

  /// Nothing while it is in touch with its broker; otherwise why not, which is empty during the first attempt.
  virtual std::optional<std::string_view> outage() const { return std::nullopt; }

  /// Consumes the delivery and applies the effects, together or not at all.
  virtual CommitResult commit(DeliveryTag tag, const Effects& effects) = 0;

  /// Gives a message back to its place in the order at no cost in attempts, marked redelivered if it was `seen`.
  virtual void release(DeliveryTag tag, bool seen) = 0;

  struct Failure {
    std::uint32_t attempts = 0;       // used so far
    std::optional<Duration> retryIn;  // empty when it was dead-lettered
  };

  /// Charges an attempt. The message is retried after `delay`, or else the binding's back-off, or is dead-lettered.
  virtual Failure fail(DeliveryTag tag, std::string_view reason, std::optional<Duration> delay) = 0;

  /// Dead-letters it at once.
  virtual void reject(DeliveryTag tag, std::string_view reason) = 0;

  /// Its time to live ran out before its turn came.
  virtual void expire(DeliveryTag tag) = 0;

  /// Differs after each change to the state of that group, and is zero for none.
  virtual std::uint64_t stateVersion(std::string_view /*group*/) const { return 0; }

  /// Appends the state of that group, with all that has been committed, as an encoded map.
  virtual void readState(std::string_view /*group*/, std::string& /*map*/) const {}
};

class Provider {
 public:
  virtual ~Provider() = default;

  /// Whether its handlers may use state and timers.
  virtual bool keepsState() const = 0;

  /// Throws, saying why, if this provider could never serve the binding. Changes nothing.
  virtual void check(const Binding& binding) const = 0;

  /// A handler's name has one feed at a time. `events` outlives it. Throws, saying why, when it is refused.
  virtual std::unique_ptr<Feed> subscribe(const Binding& binding, FeedEvents& events) = 0;
};

}  // namespace roost::runtime
