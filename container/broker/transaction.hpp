// Work that commits together or not at all. Broker thread only.
#pragma once

#include "broker/consumer.hpp"

#include <deque>
#include <span>

namespace roost::broker {

struct Acknowledgement {
  Consumer* consumer = nullptr;
  DeliveryTag tag{};
};

/// The highest sequence number stored from one producer, for recognising what a reconnecting client sends again.
struct ProducerMark {
  std::string_view producer;
  std::int64_t sequence = 0;
};

/// Borrows everything. Each envelope is stamped and names its destination.
struct Transaction {
  std::span<const std::string_view> sends;
  std::span<const Acknowledgement> acknowledgements;
  std::span<const ProducerMark> producerMarks;

  /// For a handler: changes to the state and timers of `group`, applied in order.
  std::string_view group;
  std::span<const GroupChange> changes;
};

class Client;

/// A transaction that a remote client builds up over time. It owns its messages, within Limits::transactionBytes and
/// Limits::openTransactionBytes. To roll back, destroy it: its deliveries stay outstanding with their consumers.
class OpenTransaction {
 public:
  explicit OpenTransaction(Client& client) : client_(client) {}
  OpenTransaction(const OpenTransaction&) = delete;
  OpenTransaction& operator=(const OpenTransaction&) = delete;
  ~OpenTransaction();

  /// Throws Refusal for what the commit would refuse, and past the limits.
  void send(std::string envelope);

  /// The consumer must outlive the transaction.
  void acknowledge(Consumer& consumer, DeliveryTag tag) { acknowledgements_.push_back({&consumer, tag}); }
  std::span<const Acknowledgement> acknowledgements() const { return acknowledgements_; }

  /// As Client::commit.
  CommitResult commit(std::span<const ProducerMark> producerMarks = {});

 private:
  Client& client_;
  std::deque<std::string> envelopes_;
  std::vector<std::string_view> sends_;
  std::vector<Acknowledgement> acknowledgements_;
  std::size_t bytes_ = 0;
};

}  // namespace roost::broker
