// Where fetched messages wait for their handler: a private broker in memory, so that order, groups, expiry, retries and
// dead letters follow the embedded broker's rules. It holds each message's headers, and knows it by a number. Broker
// thread only.
#pragma once

#include "broker/memory_storage.hpp"
#include "providers/embedded.hpp"

namespace roost::providers {

class Stage final : private runtime::FeedEvents, private broker::ClientEvents, private broker::Receiver {
 public:
  /// Called only from `dispatch`.
  class Events {
   public:
    virtual ~Events() = default;

    /// The delivery's tag is for `feed`. Its envelope and destination mean nothing.
    virtual void onTurn(std::uint64_t number, const runtime::Delivery& delivery) = 0;

    /// The message has left the stage. `properties` are its own and those of a dead letter.
    virtual void onDead(std::uint64_t number, std::string_view properties) = 0;
  };

  /// `clock` tells the time.
  Stage(runtime::Binding binding, const broker::Broker& clock, Events& events);

  void add(std::uint64_t number, const roost_message& message);
  runtime::Feed& feed();

  /// As the broker's.
  bool dispatch();
  bool wantsDispatch() const { return broker_.wantsDispatch(); }
  std::optional<Timestamp> nextDeadline() const { return broker_.nextDeadline(); }

 private:
  void onDelivery(const runtime::Delivery& delivery) override;
  void onDelivery(const broker::Delivery& deadLetter) override;
  void onRoom() override {}
  void onSettled(std::string_view) override {}
  void onClosed(std::string_view) override {}

  const broker::Broker& clock_;
  Events& events_;
  broker::MemoryStorage storage_;
  broker::Broker broker_;
  std::unique_ptr<broker::Client> client_;
  std::unique_ptr<broker::Consumer> deadLetters_;
  std::unique_ptr<runtime::Feed> feed_;
  std::vector<broker::DeliveryTag> buried_;
  std::string envelope_;
};

}  // namespace roost::providers
