// A JMS session: one thread's producers and consumers, and the unit of acknowledgement and of transactions.
#pragma once

#include <roost/client/consumer.hpp>
#include <roost/client/options.hpp>
#include <roost/client/producer.hpp>

namespace roost::client {

class SessionState;
class TemporaryState;

/// A destination that only its connection can consume from. It is deleted with this object or with the connection.
class TemporaryDestination : public Destination {
 public:
  explicit TemporaryDestination(std::shared_ptr<TemporaryState> state);

 private:
  std::shared_ptr<TemporaryState> state_;
};

class Session {
 public:
  explicit Session(std::shared_ptr<SessionState> state) : state_(std::move(state)) {}
  Session(Session&&) noexcept = default;
  Session& operator=(Session other) noexcept {
    state_.swap(other.state_);
    return *this;
  }
  ~Session();

  [[nodiscard]] Producer createProducer(const Destination& destination, const ProducerOptions& options = {}) &;
  /// One that names the destination with each message.
  [[nodiscard]] Producer createProducer(const ProducerOptions& options = {}) &;

  [[nodiscard]] Consumer createConsumer(const Destination& destination, const ConsumerOptions& options = {}) &;
  /// The subscription, known by the connection's client id and `name`, collects messages until unsubscribe().
  [[nodiscard]] Consumer createDurableSubscriber(const Destination& topic, std::string_view name,
                                                 const ConsumerOptions& options = {}) &;
  void unsubscribe(std::string_view name);
  [[nodiscard]] Browser createBrowser(const Destination& queue, std::string_view selector = {}) &;

  [[nodiscard]] TemporaryDestination createTemporaryQueue();
  [[nodiscard]] TemporaryDestination createTemporaryTopic();

  /// Sends `message` with a temporary queue to reply to, outside any transaction, and returns the reply. Throws Error
  /// with Cause::Timeout if none comes in time.
  ReceivedMessage request(const Destination& destination, const OutgoingMessage& message,
                          Duration timeout = std::chrono::seconds(30));

  /// Acknowledges all that the session has received, in the two modes that leave it to the program.
  void acknowledge();
  /// Delivers again all that is unacknowledged.
  void recover();

  /// In SessionMode::Transacted. The next transaction begins by itself.
  void commit();
  void rollback();

  /// Rolls back an open transaction.
  void close();

 private:
  std::shared_ptr<SessionState> state_;
};

}  // namespace roost::client
