// A consumer that is shown a queue's messages and takes none.
#pragma once

#include "broker/taker.hpp"
#include "broker/walk.hpp"

namespace roost::broker {

class Browser final : public Taker, private Agenda::Task {
 public:
  Browser(Core& core, std::span<Backlog* const> queues, selector::Selector selector, Receiver& to)
      : Taker(to),
        Task(core.agenda),
        core_(core),
        walk_(core, queues, Walk::Order::OfDelivery),
        selector_(std::move(selector)) {
    wake();
  }

  void reportDrained() override {}
  Ticket acknowledge(DeliveryTag tag) override {
    consume(tag);
    return Ticket::None;
  }
  void release(DeliveryTag tag, Seen) override { consume(tag); }
  Failure fail(DeliveryTag tag, std::string_view, std::optional<Duration>) override { return {acknowledge(tag)}; }
  Ticket reject(DeliveryTag tag, std::string_view) override { return acknowledge(tag); }
  Ticket expire(DeliveryTag tag) override { return acknowledge(tag); }
  Ticket opened() const override { return Ticket::None; }
  const Backlog* backlogOf(DeliveryTag) override { return nullptr; }
  void consume(DeliveryTag) override {
    if (outstanding_ > 0) --outstanding_;
    wake();
  }

 private:
  void onRoom() override { wake(); }

  void run(std::size_t& budget) override {
    for (; budget > 0 && !closed_; --budget) {
      const Walk::Status status = walk_.find();
      if (status == Walk::Status::AwaitsSync) return wakeAfterSync();
      if (status == Walk::Status::Ended) {
        closed_ = true;
        return receiver.onDrained();
      }
      if (!hasRoom()) return;
      const Slot slot = walk_.slot();
      walk_.pass();
      show(slot);
    }
  }

  void show(Slot slot) {
    const Entry& entry = core_.index[slot];
    if (core_.index.hasExpired(slot, core_.now)) return;
    if (!selector_.matchesAll() && !selector_.matches(core_.index.read(entry))) return;
    ++outstanding_;
    receiver.onDelivery({.tag = DeliveryTag(++shown_),
                         .envelope = core_.ledger.storage().readBody(entry.body),
                         .destination = core_.index.backlogOf(entry).destination.raw(),
                         .deliveryCount = entry.deliveryCount()});
  }

  Core& core_;
  Walk walk_;
  selector::Selector selector_;
  std::uint64_t shown_ = 0;
};

}  // namespace roost::broker
