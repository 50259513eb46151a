// One consumer's unacknowledged messages in the order dispatched, and the acknowledgements that they call for.
// Guarded by the link's lock.
#pragma once

#include "openwire/commands.hpp"

#include <deque>
#include <memory>
#include <string>

namespace roost::client {

/// A dispatched message that owns what it refers to.
struct Delivery {
  /// One allocation holds the copy and all its bytes.
  static std::shared_ptr<Delivery> copyOf(const roost_message& message, const openwire::MessageId& id);

  Delivery(const roost_message& borrowed, const openwire::MessageId& borrowedId) : message(borrowed), id(borrowedId) {}
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;

  roost_message message;
  openwire::MessageId id;
  bool unreadable = false;  // then the body holds the reason
  bool replayed = false;
};

/// The acknowledgements returned lack the consumer's id, and borrow from the inbox until it next changes.
///
///     | consumed | received, still open | waiting |
class Inbox {
 public:
  using Ack = openwire::MessageAck;

  void add(std::shared_ptr<const Delivery> delivery) { deliveries_.push_back(std::move(delivery)); }
  void clear() { *this = Inbox(); }

  bool hasWaiting() const { return received_ < deliveries_.size(); }
  std::size_t received() const { return received_; }
  std::size_t consumed() const { return consumed_; }
  /// Received without the broker knowing, so that they still count against the prefetch.
  std::size_t unannounced() const { return received_ - std::min(received_, announced_); }
  bool hasAnnounced() const { return announced_ > 0; }
  const Delivery& at(std::size_t index) const { return *deliveries_[index]; }

  /// What RemoveInfo tells the broker.
  std::int64_t lastReceivedSequence() const { return lastReceivedSequence_; }

  const std::shared_ptr<const Delivery>& receive();
  void consumeReceived() { consumed_ = received_; }

  Ack ackOf(Ack::Type type, std::size_t first, std::size_t count) const;
  void remove(std::size_t first, std::size_t count);
  Ack announceReceived();

  /// Makes the received messages wait again, each counted as delivered once more.
  void replay();

 private:
  std::deque<std::shared_ptr<const Delivery>> deliveries_;
  // Each counts from the front.
  std::size_t consumed_ = 0;
  std::size_t received_ = 0;
  std::size_t announced_ = 0;
  std::int64_t lastReceivedSequence_ = openwire::RemoveInfo::noneDelivered;
};

}  // namespace roost::client
