// Keeps a consumer's deliveries until the broker's dispatch has returned and they can be acted on. One thread.
#pragma once

#include "broker/consumer.hpp"

#include <deque>

namespace roost::harness {

struct Inbox : broker::Receiver {
  struct Item {
    broker::DeliveryTag tag;
    std::string envelope;
    Destination destination;
    std::uint32_t deliveryCount;
    std::string group;
  };

  void onDelivery(const broker::Delivery& delivery) override {
    items.push_back({delivery.tag, std::string(delivery.envelope), Destination(delivery.destination),
                     delivery.deliveryCount, std::string(delivery.group)});
  }

  std::deque<Item> items;
};

}  // namespace roost::harness
