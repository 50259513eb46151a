#include "providers/stage.hpp"

#include "wire/envelope.hpp"

namespace roost::providers {
namespace {

constexpr std::string_view queueName = "staged";

std::uint64_t numberOf(const roost_message& staged) {
  std::string_view body = detail::view(staged.body);
  return detail::take<std::uint64_t>(body);
}

}  // namespace

Stage::Stage(runtime::Binding binding, const broker::Broker& clock, Events& events)
    : clock_(clock),
      events_(events),
      broker_(storage_, {.headerBytes = UINT32_MAX}, std::uint64_t(clock.now().time_since_epoch().count())) {
  broker_.setTime(clock_.now());
  client_ = broker_.connect({}, *this);
  deadLetters_ =
      client_->consume({.destination = queue(std::string(broker::dead::queuePrefix).append(queueName))}, *this);
  deadLetters_->setWindow(UINT32_MAX);
  binding.destination = queue(queueName);
  binding.selector.clear();
  feed_ = EmbeddedProvider(broker_).subscribe(binding, *this);
}

void Stage::add(std::uint64_t number, const roost_message& message) {
  envelope_.clear();
  wire::appendEnvelope({.size = sizeof message,
                        .kind = ROOST_BODY_BYTES,
                        .priority = message.priority,
                        .flags = ROOST_NON_PERSISTENT | ROOST_HAS_PRIORITY,
                        .expiration_ms = message.expiration_ms,
                        .destination = {ROOST_QUEUE, detail::borrow(queueName)},
                        .group = message.group,
                        .properties = message.properties,
                        .body = {reinterpret_cast<const char*>(&number), sizeof number}},
                       envelope_);
  broker_.setTime(clock_.now());
  client_->send(envelope_);
}

runtime::Feed& Stage::feed() {
  broker_.setTime(clock_.now());
  return *feed_;
}

bool Stage::dispatch() {
  broker_.setTime(clock_.now());
  const bool more = broker_.dispatch();
  for (const broker::DeliveryTag tag : buried_) deadLetters_->acknowledge(tag);
  buried_.clear();
  return more;
}

void Stage::onDelivery(const runtime::Delivery& delivery) {
  events_.onTurn(numberOf(wire::readEnvelope(delivery.envelope)), delivery);
}

void Stage::onDelivery(const broker::Delivery& deadLetter) {
  const roost_message letter = wire::readEnvelope(deadLetter.envelope);
  buried_.push_back(deadLetter.tag);
  events_.onDead(numberOf(letter), detail::view(letter.properties));
}

}  // namespace roost::providers
