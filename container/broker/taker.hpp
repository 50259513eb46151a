// What subscribers and browsers have in common: a window, and deliveries that a transaction can consume.
#pragma once

#include "broker/backlog.hpp"
#include "broker/consumer.hpp"

namespace roost::broker {

class Taker : public Consumer {
 public:
  explicit Taker(Receiver& to) : receiver(to) {}

  void setWindow(std::uint32_t total, std::uint32_t perLane) final {
    window_ = total;
    laneWindow = std::max(perLane, 1U);
    onRoom();
  }
  std::uint32_t outstanding() const final { return outstanding_; }
  void pause() final { paused_ = true; }
  void resume() final {
    paused_ = false;
    onRoom();
  }
  bool hasRoom() const { return outstanding_ < window_ && !paused_ && !closed_; }

  /// Where an outstanding delivery's message waits, or null.
  virtual const Backlog* backlogOf(DeliveryTag tag) = 0;

  /// As `acknowledge`, in the open transaction.
  virtual void consume(DeliveryTag tag) = 0;

  Receiver& receiver;
  std::uint32_t laneWindow = UINT32_MAX;

 protected:
  virtual void onRoom() = 0;

  std::uint32_t outstanding_ = 0;
  bool closed_ = false;

 private:
  std::uint32_t window_ = 0;
  bool paused_ = false;
};

}  // namespace roost::broker
