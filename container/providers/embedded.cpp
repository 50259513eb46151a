#include "providers/embedded.hpp"

#include "broker/names.hpp"
#include "selector/selector.hpp"

#include <deque>

namespace roost::providers {
namespace {

using Status = runtime::CommitResult::Status;

broker::DeliveryTag brokerTag(runtime::DeliveryTag tag) { return static_cast<broker::DeliveryTag>(tag); }

class EmbeddedFeed final : public runtime::Feed, private broker::ClientEvents, private broker::Receiver {
 public:
  EmbeddedFeed(broker::Broker& broker, const runtime::Binding& binding, runtime::FeedEvents& events)
      : broker_(broker),
        handler_(binding.handler),
        events_(events),
        client_(broker.connect({.name = "handler " + binding.handler,
                                .handler = binding.handler,
                                .renamedFrom = binding.renamedFrom,
                                .stateTtl = binding.stateTtl},
                               *this)),
        consumer_(client_->consume({.destination = binding.destination,
                                    .selector = binding.selector,
                                    .retry = {binding.attempts, binding.retryDelay, binding.retryDelayMax},
                                    .durable = binding.durable,
                                    .ordered = binding.ordered,
                                    .groupBy = binding.groupBy},
                                   *this)) {}

  void setWindow(std::uint32_t total, std::uint32_t perLane) override { consumer_->setWindow(total, perLane); }
  void hold(bool held) override { held ? consumer_->pause() : consumer_->resume(); }

  runtime::CommitResult commit(runtime::DeliveryTag tag, const runtime::Effects& effects) override try {
    changes_.clear();
    for (const runtime::GroupChange& change : effects.changes) {
      changes_.push_back({static_cast<broker::GroupChange::Kind>(change.kind), change.key, change.data});
    }
    const broker::Acknowledgement taken{consumer_.get(), brokerTag(tag)};
    broker::CommitResult result = client_->commit(
        {.sends = effects.sends, .acknowledgements = {&taken, 1}, .group = effects.group, .changes = changes_});
    if (result.status != broker::CommitResult::Status::Committed) {
      return {result.status == broker::CommitResult::Status::Busy ? Status::Busy : Status::Full,
              std::move(result.reason)};
    }
    if (!effects.receipt.empty()) keepReceipt(result.ticket, effects.receipt);
    return {};
  } catch (const broker::Refusal& refusal) {
    return {refusal.cause() == broker::Refusal::Cause::Limit ? Status::Failed : Status::Refused, refusal.what()};
  } catch (const FormatError& error) {
    return {Status::Refused, error.what()};
  }

  void release(runtime::DeliveryTag tag, bool seen) override {
    consumer_->release(brokerTag(tag), seen ? broker::Consumer::Seen::Yes : broker::Consumer::Seen::No);
  }

  Failure fail(runtime::DeliveryTag tag, std::string_view reason, std::optional<Duration> delay) override {
    const broker::Consumer::Failure failure = consumer_->fail(brokerTag(tag), reason, delay);
    return {failure.attempts, failure.retryIn};
  }

  void reject(runtime::DeliveryTag tag, std::string_view reason) override { consumer_->reject(brokerTag(tag), reason); }
  void expire(runtime::DeliveryTag tag) override { consumer_->expire(brokerTag(tag)); }

  std::uint64_t stateVersion(std::string_view group) const override { return broker_.stateVersion(handler_, group); }
  void readState(std::string_view group, std::string& map) const override { broker_.readState(handler_, group, map); }

 private:
  struct Receipt {
    broker::Ticket ticket;
    std::string bytes;
  };

  void onDelivery(const broker::Delivery& delivery) override {
    events_.onDelivery({.tag = static_cast<runtime::DeliveryTag>(delivery.tag),
                        .envelope = delivery.envelope,
                        .destination = delivery.destination,
                        .deliveryCount = delivery.deliveryCount,
                        .lane = delivery.lane,
                        .group = delivery.group});
  }

  void onClosed(std::string_view reason) override { events_.onClosed(reason); }
  void onRoom() override { events_.onRoom(); }

  void keepReceipt(broker::Ticket ticket, std::string_view receipt) {
    receipts_.push_back({ticket, std::string(receipt)});
    if (receipts_.size() == 1) client_->awaitDurable(ticket);
  }

  void onDurable() override {
    for (; !receipts_.empty() && broker_.isDurable(receipts_.front().ticket); receipts_.pop_front()) {
      events_.onSettled(receipts_.front().bytes);
    }
    if (!receipts_.empty()) client_->awaitDurable(receipts_.front().ticket);
  }

  broker::Broker& broker_;
  std::string handler_;
  runtime::FeedEvents& events_;
  std::unique_ptr<broker::Client> client_;
  std::unique_ptr<broker::Consumer> consumer_;
  std::vector<broker::GroupChange> changes_;
  std::deque<Receipt> receipts_;
};

}  // namespace

void EmbeddedProvider::check(const runtime::Binding& binding) const {
  broker::members(binding.destination);
  [[maybe_unused]] const selector::Selector parsed(binding.selector);
}

std::unique_ptr<runtime::Feed> EmbeddedProvider::subscribe(const runtime::Binding& binding,
                                                           runtime::FeedEvents& events) {
  return std::make_unique<EmbeddedFeed>(broker_, binding, events);
}

}  // namespace roost::providers
