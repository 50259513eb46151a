// A consumer that takes messages: it tracks its outstanding deliveries and carries out how each one ends.
#pragma once

#include "broker/feed.hpp"
#include "broker/taker.hpp"

namespace roost::broker {

class Subscriber final : public Taker, private Agenda::Task {
 public:
  /// `subscription` is null unless it reads a topic.
  Subscriber(Core& core, Party& party, std::shared_ptr<Feed> feed, Backlog* subscription,
             const ConsumerOptions& options, Receiver& receiver);
  ~Subscriber() override;

  void reportDrained() override { feed_->reportDrained(*this); }
  Ticket acknowledge(DeliveryTag tag) override;
  void release(DeliveryTag tag, Seen seen) override;
  Failure fail(DeliveryTag tag, std::string_view reason, std::optional<Duration> delay) override;
  Ticket reject(DeliveryTag tag, std::string_view reason) override;
  Ticket expire(DeliveryTag tag) override;
  Ticket opened() const override { return opened_; }
  const Backlog* backlogOf(DeliveryTag tag) override;
  void consume(DeliveryTag tag) override;

  /// Records a new delivery.
  DeliveryTag take(Slot entry, Slot lane);

  /// Ends a non-durable subscription that has fallen too far behind.
  void overflow();

  const Feed& feed() const { return *feed_; }

  const Party& party;
  const int priority;
  const bool exclusive;

  // The feed's bookkeeping.
  std::deque<Slot> lanes;
  bool listedWithRoom = false;
  bool listedAsOwed = false;

 private:
  struct Flight {
    Slot entry = noSlot;
    Slot lane = noSlot;
    std::uint64_t stamp = 0;
  };

  void onRoom() override { feed_->offer(*this); }
  void run(std::size_t& budget) override;

  Flight* find(DeliveryTag tag);

  /// Ends a delivery and returns its entry, which is to be delivered again if it `returns`.
  Slot land(DeliveryTag tag, bool returns);
  void giveBack(DeliveryTag tag, Seen seen);
  Duration backOff(std::uint32_t attempts);
  std::string_view handlerName() const;

  Core& core_;
  std::shared_ptr<Feed> feed_;
  Backlog* subscription_;
  RetryPolicy retry_;
  Slab<Flight, 5> flights_;
  std::uint64_t stamp_ = 0;
  Ticket opened_;
};

}  // namespace roost::broker
