// Receives and browses messages. For its session's thread.
#pragma once

#include <roost/client/error.hpp>
#include <roost/message.hpp>

#include <functional>
#include <memory>

namespace roost::client {

class ConsumerState;

/// A Message that keeps its contents alive. It is cheap to copy and may go to any thread.
class ReceivedMessage : public Message {
 public:
  explicit ReceivedMessage(std::shared_ptr<const roost_message> raw) : Message(*raw), owner_(std::move(raw)) {}

 private:
  std::shared_ptr<const roost_message> owner_;
};

class Consumer {
 public:
  using Listener = std::function<void(const ReceivedMessage&)>;

  explicit Consumer(std::shared_ptr<ConsumerState> state) : state_(std::move(state)) {}
  Consumer(Consumer&&) noexcept = default;
  Consumer& operator=(Consumer other) noexcept {
    state_.swap(other.state_);
    return *this;
  }
  ~Consumer();

  /// Each returns nothing once the consumer is closed.
  std::optional<ReceivedMessage> receive();
  std::optional<ReceivedMessage> receive(Duration timeout);
  /// Takes a message that has already arrived. With a prefetch of 0, asks the broker.
  std::optional<ReceivedMessage> receiveNoWait();

  /// From now on the session belongs to a thread of its own, which calls its listeners one at a time. A listener that
  /// throws recovers or rolls back the session. An empty listener ends the calls.
  void setListener(Listener listener);

  /// In SessionMode::IndividualAcknowledge.
  void acknowledge(const Message& message);

  /// Waits for a running listener. What is unacknowledged goes back, marked redelivered only if it was received.
  void close();

 private:
  std::shared_ptr<ConsumerState> state_;
};

/// Shows a queue's messages without taking them.
class Browser {
 public:
  explicit Browser(Consumer consumer) : consumer_(std::move(consumer)) {}

  /// Nothing after the last.
  std::optional<ReceivedMessage> next() { return consumer_.receive(); }
  void close() { consumer_.close(); }

 private:
  Consumer consumer_;
};

}  // namespace roost::client
