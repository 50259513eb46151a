// A real broker on a virtual clock, over a store whose syncs and free space the test decides.
#pragma once

#include "broker/broker.hpp"
#include "broker/memory_storage.hpp"
#include "wire/envelope.hpp"

#include <gtest/gtest.h>
#include <roost/outgoing_message.hpp>

namespace roost::broker {

using Texts = std::vector<std::string>;

class ManualStorage : public MemoryStorage {
 public:
  Room room(std::size_t, bool, Claimant claimant) override { return claimant < admitsFrom ? Room::Full : roomForRest; }
  std::string whyFull() const override { return "the disk is full"; }
  void commit(Sequence first, Sequence) override { unsynced = std::min(unsynced, first); }
  Sequence firstUnsynced() const override { return unsynced; }

  Sequence unsynced = noSequence;
  Claimant admitsFrom = Claimant::Producer;
  Room roomForRest = Room::Available;
};

struct Events : ClientEvents {
  void onDurable() override { ++durable; }
  void onRoom() override { ++room; }
  int durable = 0;
  int room = 0;
};

struct Inbox : Receiver {
  struct Item {
    Delivery delivery;
    std::string text;
    std::string envelope;
  };

  void onDelivery(const Delivery& delivery) override {
    items.push_back({delivery, std::string(detail::view(wire::readEnvelope(delivery.envelope).body)),
                     std::string(delivery.envelope)});
  }
  void onClosed(std::string_view reason) override { closed = reason; }

  Texts texts() const {
    Texts all;
    for (const Item& item : items) all.push_back(item.text);
    return all;
  }

  /// Removes a delivery from the inbox, for the test to settle.
  DeliveryTag take(std::string_view text) {
    for (auto item = items.begin(); item != items.end(); ++item) {
      if (item->text != text) continue;
      const DeliveryTag tag = item->delivery.tag;
      items.erase(item);
      return tag;
    }
    ADD_FAILURE() << text << " was not delivered";
    return {};
  }

  std::string property(std::size_t index, std::string_view name) const {
    const roost_message message = wire::readEnvelope(items.at(index).envelope);
    return Message(message).property<std::string>(name).value_or("");
  }

  Consumer* operator->() const { return consumer.get(); }

  std::deque<Item> items;
  std::string closed;
  std::unique_ptr<Client> client;
  std::unique_ptr<Consumer> consumer;
};

class BrokerTest : public testing::Test {
 protected:
  BrokerTest() { broker.setTime(Timestamp(std::chrono::hours(500'000))); }

  std::string envelope(std::string_view to, const OutgoingMessage& message) {
    const Destination destination = Destination::parse(to);
    roost_message raw = message.raw();
    raw.destination = destination.raw();
    wire::stamp(raw, broker.now());
    return wire::makeEnvelope(raw);
  }

  CommitResult send(std::string_view to, const OutgoingMessage& message) {
    return producer->send(envelope(to, message));
  }
  void send(std::string_view to, const Texts& texts, std::string_view group = "") {
    for (const std::string& text : texts) send(to, textMessage(text).group(group));
  }

  Inbox& open(std::string_view from, std::uint32_t window, ConsumerOptions options = {}, ClientOptions who = {}) {
    auto inbox = std::make_unique<Inbox>();
    options.destination = Destination::parse(from);
    inbox->client = broker.connect(std::move(who), events);
    inbox->consumer = inbox->client->consume(options, *inbox);
    inbox->consumer->setWindow(window);
    return *inboxes.emplace_back(std::move(inbox));
  }

  static void close(Inbox& inbox) {
    inbox.consumer.reset();
    inbox.client.reset();
  }

  void dispatch() {
    while (broker.dispatch()) continue;
  }

  /// Syncs and dispatches until nothing is left to do.
  void settle() {
    do {
      storage.unsynced = noSequence;
      dispatch();
    } while (storage.unsynced != noSequence);
  }

  void advance(Duration time) {
    broker.setTime(broker.now() + time);
    settle();
  }

  Texts browse(std::string_view queue) {
    Inbox& browser = open(queue, 1000, {.browser = true});
    settle();
    return browser.texts();
  }

  template <class Action>
  static std::optional<Refusal::Cause> refusalOf(Action action) {
    try {
      action();
    } catch (const Refusal& refusal) {
      return refusal.cause();
    }
    return std::nullopt;
  }

  ManualStorage storage;
  Broker broker{storage, {}};
  Events events;
  std::unique_ptr<Client> producer = broker.connect({}, events);
  std::vector<std::unique_ptr<Inbox>> inboxes;
};

}  // namespace roost::broker
