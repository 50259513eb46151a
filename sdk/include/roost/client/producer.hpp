// Sends messages. For its session's thread.
#pragma once

#include <roost/client/error.hpp>
#include <roost/outgoing_message.hpp>

#include <memory>

namespace roost::client {

class ProducerState;

/// Counts the messages of sendAsync().
struct SendProgress {
  std::uint64_t sent = 0;
  std::uint64_t confirmed = 0;
  std::uint64_t refused = 0;
  std::uint64_t firstRefused = 0;  ///< counting from 1; 0 for none
};

class Producer {
 public:
  explicit Producer(std::shared_ptr<ProducerState> state) : state_(std::move(state)) {}
  Producer(Producer&&) noexcept = default;
  Producer& operator=(Producer other) noexcept {
    state_.swap(other.state_);
    return *this;
  }
  ~Producer();

  /// Returns once a persistent message is on the broker's disk. A non-persistent message, or one in a transaction, is
  /// only put on its way.
  void send(const OutgoingMessage& message);
  void send(const Destination& destination, const OutgoingMessage& message);

  /// Asks for a confirmation without waiting for it, which is many times faster. Call flush() at the end. Either
  /// throws as soon as it knows that an earlier message was refused.
  void sendAsync(const OutgoingMessage& message);
  void sendAsync(const Destination& destination, const OutgoingMessage& message);

  /// Like sendAsync(), for moving messages: keeps the id, timestamp and expiration where `message` has them, and takes
  /// nothing from the producer's options.
  void forwardAsync(const Message& message);

  /// Waits until the broker has all that was sent.
  void flush();

  SendProgress progress() const;
  std::string lastMessageId() const;

  /// Flushes first. The destructor does too, but cannot say if that failed.
  void close();

 private:
  std::shared_ptr<ProducerState> state_;
};

}  // namespace roost::client
