// One consumer of a queue or topic: a JMS consumer or browser, or a handler's whole pool. Broker thread only.
#pragma once

#include "broker/types.hpp"

#include <functional>

namespace roost::broker {

struct ConsumerOptions {
  Destination destination;  // may hold wildcards and commas
  std::string selector;
  bool stringsConvert = false;  // STOMP's selectors: a string converts to the other operand's type
  std::string subscription;     // a JMS durable subscription's name
  bool noLocal = false;
  bool exclusive = false;
  bool browser = false;
  int priority = 0;  // of two consumers with room, the higher gets the message
  RetryPolicy retry;

  // For a client that is a handler:
  bool durable = true;
  bool ordered = false;
  std::string groupBy;
};

/// The adapter's end. Called only from Broker::dispatch. A call may use Consumer::setWindow and Consumer::pause, and
/// nothing else of the broker; acknowledge afterwards.
class Receiver {
 public:
  virtual ~Receiver() = default;

  /// The views are valid for this call. It cannot be refused.
  virtual void onDelivery(const Delivery& delivery) = 0;

  /// Follows Consumer::reportDrained, once the consumer has been given all that it can have now. For a browser, comes
  /// once, unasked, after the last message.
  virtual void onDrained() {}

  /// The broker has ended this consumer (it fell too far behind); it gets nothing more and should be destroyed.
  virtual void onClosed(std::string_view /*reason*/) {}
};

/// Destroying it releases its outstanding deliveries as seen. A tag that is not outstanding is ignored.
class Consumer {
 public:
  virtual ~Consumer() = default;

  /// The most deliveries outstanding at once, in all and in one lane. It starts at zero.
  virtual void setWindow(std::uint32_t total, std::uint32_t perLane = UINT32_MAX) = 0;
  virtual std::uint32_t outstanding() const = 0;

  /// Stops and restarts delivery whatever the window, for a socket or ring that is full.
  virtual void pause() = 0;
  virtual void resume() = 0;

  /// Asks for one Receiver::onDrained: `receiveNoWait` with a prefetch of 0 needs it.
  virtual void reportDrained() = 0;

  /// Consumes a message outside any transaction. For a browser, only frees the window.
  virtual Ticket acknowledge(DeliveryTag tag) = 0;

  enum class Seen {
    No,       // it goes back as it was
    Yes,      // it is marked redelivered, at no cost in attempts
    Counted,  // its delivery count goes up as well, as JMS asks of a consumer that closes
  };

  /// Gives a message back, to its place in the order.
  virtual void release(DeliveryTag tag, Seen seen) = 0;

  struct Failure {
    Ticket ticket = Ticket::None;
    std::uint32_t attempts = 0;       // used so far
    std::optional<Duration> retryIn;  // empty when it was dead-lettered
  };

  /// Charges an attempt. The message is retried after `delay`, or else the policy's back-off, or is dead-lettered.
  virtual Failure fail(DeliveryTag tag, std::string_view reason, std::optional<Duration> delay = {}) = 0;

  /// Dead-letters it at once.
  virtual Ticket reject(DeliveryTag tag, std::string_view reason) = 0;

  /// The client found that it had expired.
  virtual Ticket expire(DeliveryTag tag) = 0;

  /// Syncs what lets delivery start: confirm a new durable subscription once this is durable.
  virtual Ticket opened() const = 0;
};

}  // namespace roost::broker
