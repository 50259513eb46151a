#include "providers/bridge.hpp"

#include "broker/names.hpp"
#include "platform/log.hpp"
#include "providers/ids.hpp"
#include "selector/selector.hpp"
#include "wire/envelope.hpp"

#include <deque>
#include <unordered_map>

namespace roost::providers {
namespace {

constexpr std::uint32_t mostInFlight = 512;
constexpr std::size_t mostBytesInFlight = 32 << 20;
constexpr Duration reconnectDelay{500};
constexpr broker::RetryPolicy retryPolicy{.attempts = 0};

std::string titleOf(const std::string& name) { return "bridge." + name; }

runtime::Binding inwardBinding(const std::string& name, const config::Bridge& settings) {
  return {.handler = titleOf(name), .destination = settings.from, .selector = settings.selector};
}

/// What the two directions have in common.
class Crossing : public Bridge, protected Switchboard::Member, protected broker::ClientEvents {
 public:
  Crossing(const std::string& name, const config::Bridge& settings, Switchboard& switchboard, broker::Broker& embedded,
           RemoteProvider& provider)
      : Member(switchboard),
        title_(titleOf(name)),
        status_{name, settings},
        embedded_(embedded),
        provider_(provider),
        client_(embedded.connect({.name = "bridge " + name, .clientId = "roost." + title_}, *this)) {}

 protected:
  const config::Bridge& settings() const { return status_.settings; }

  BridgeStatus statusWith(std::optional<std::string_view> outage) const {
    BridgeStatus status = status_;
    if (outage) status.outage = outage->empty() ? "connecting" : *outage;
    return status;
  }

  /// The message as it goes on. Its id becomes its dedup id, so that a Roost drops a second copy.
  std::string forwarded(std::string_view envelope, const roost_destination& source) const {
    roost_message message = wire::readEnvelope(envelope);
    message.destination = settings().to == settings().from ? source : settings().to.raw();
    if (message.dedup_id.size == 0) message.dedup_id = message.id;
    const std::string newId = message.id.size == 0 ? randomId() + ":1:1:1" : "";
    if (!newId.empty()) message.id = detail::borrow(newId);
    message.delay_ms = 0;
    message.user = {};  // a name on one broker means nothing on the other
    return wire::makeEnvelope(message);
  }

  void reconnectLater(std::string_view reason, std::function<void()> connect) {
    log::warning("{} {}", title_, reason);
    reconnection_ = switchboard().loop().after(reconnectDelay, std::move(connect));
  }

  const std::string title_;
  BridgeStatus status_;
  broker::Broker& embedded_;
  RemoteProvider& provider_;
  const std::unique_ptr<broker::Client> client_;

 private:
  platform::EventLoop::Handle reconnection_;
};

class Outbound final : public Crossing, private broker::Receiver {
 public:
  using Crossing::Crossing;

  void start() {
    consumer_ = client_->consume({.destination = settings().from,
                                  .selector = settings().selector,
                                  .subscription = settings().from.isTopic() ? title_ : "",
                                  .retry = retryPolicy},
                                 *this);
    connect();
  }

  BridgeStatus status() const override {
    if (link_->state() != Link::State::Connected) return statusWith(link_->trouble());
    return statusWith(refusal_);
  }
  bool isIdle() const override { return sizes_.empty(); }
  void drain() override { draining_ = true; }

 private:
  void connect() { link_ = std::make_unique<Link>(switchboard(), provider_.connector(), title_, std::nullopt); }

  void onDelivery(const broker::Delivery& delivery) override {
    link_->submit({std::uint64_t(delivery.tag), {forwarded(delivery.envelope, delivery.destination)}, true});
    sizes_[delivery.tag] = delivery.envelope.size();
    bytes_ += delivery.envelope.size();
    if (bytes_ >= mostBytesInFlight) consumer_->setWindow(0);
  }

  bool poll() override {
    if (link_->state() == Link::State::Lost) return false;
    for (const Outcome& outcome : link_->collect().outcomes) settle(outcome);
    if (link_->state() == Link::State::Lost) {
      for (const auto& [tag, size] : std::exchange(sizes_, {})) consumer_->release(tag, broker::Consumer::Seen::Yes);
      bytes_ = 0;
      reconnectLater(link_->trouble(), [this] { connect(); });
    }
    const bool takes = link_->state() == Link::State::Connected && !draining_ && bytes_ < mostBytesInFlight;
    consumer_->setWindow(takes ? mostInFlight : 0);
    return false;
  }

  bool flush() override {
    link_->flush();
    return false;
  }

  void settle(const Outcome& outcome) {
    const auto tag = broker::DeliveryTag(outcome.number);
    bytes_ -= sizes_.extract(tag).mapped();
    if (outcome.kind == Outcome::Kind::Committed) {
      consumer_->acknowledge(tag);
      ++status_.forwarded;
      refusal_.reset();
    } else if (outcome.kind == Outcome::Kind::Refused) {
      log::warning("{} dead-lettered a message: {}", title_, outcome.reason);
      consumer_->reject(tag, outcome.reason);
    } else {
      if (!refusal_) log::warning("{} will try a message again: {}", title_, outcome.reason);
      refusal_ = outcome.reason;
      consumer_->fail(tag, outcome.reason);
    }
  }

  std::unique_ptr<broker::Consumer> consumer_;
  std::unique_ptr<Link> link_;
  std::unordered_map<broker::DeliveryTag, std::size_t> sizes_;  // of the messages on their way
  std::size_t bytes_ = 0;
  std::optional<std::string> refusal_;
  bool draining_ = false;
};

class Inbound final : public Crossing, private runtime::FeedEvents {
 public:
  using Crossing::Crossing;

  void start() {
    if (settings().to != settings().from) client_->checkSend(settings().to);
    connect();
  }

  BridgeStatus status() const override {
    return statusWith(whyFull_.empty() ? feed_->outage() : std::string_view(whyFull_));
  }
  bool isIdle() const override { return stored_.empty(); }

  void drain() override {
    window_ = 0;
    feed_->setWindow(0, 0);
  }

 private:
  void connect() {
    feed_ = provider_.subscribe(inwardBinding(status_.name, settings()), *this);
    feed_->setWindow(window_, window_);
  }

  void onDelivery(const runtime::Delivery& delivery) override {
    arrived_.emplace_back(delivery.tag, forwarded(delivery.envelope, delivery.destination));
  }

  void onRoom() override { waitsForRoom_ = false; }
  void onSettled(std::string_view) override {}

  void onClosed(std::string_view reason) override {
    arrived_.clear();
    stored_.clear();
    whyFull_.clear();
    reconnectLater(reason, [this] { connect(); });
  }

  void onDurable() override {
    for (; !stored_.empty() && embedded_.isDurable(stored_.front().second); stored_.pop_front()) {
      feed_->commit(stored_.front().first, {});
      ++status_.forwarded;
      hasCommitted_ = true;
    }
    if (!stored_.empty()) client_->awaitDurable(stored_.front().second);
  }

  bool poll() override {
    for (; !arrived_.empty() && !waitsForRoom_; arrived_.pop_front()) {
      if (!store(arrived_.front().first, arrived_.front().second)) break;
    }
    return false;
  }

  /// The feed is served after its bridge, so what it did in this turn is taken up in the next.
  bool flush() override { return std::exchange(hasCommitted_, false) || (!arrived_.empty() && !waitsForRoom_); }

  /// Returns false if it must wait for room.
  bool store(runtime::DeliveryTag tag, std::string_view envelope) try {
    broker::CommitResult result = client_->send(envelope);
    whyFull_ = std::move(result.reason);
    waitsForRoom_ = result.status != broker::CommitResult::Status::Committed;
    if (waitsForRoom_) return false;
    stored_.emplace_back(tag, result.ticket);
    if (stored_.size() == 1) client_->awaitDurable(result.ticket);
    return true;
  } catch (const broker::Refusal& refusal) {
    log::warning("{} dead-lettered a message: {}", title_, refusal.what());
    feed_->reject(tag, refusal.what());
    return true;
  }

  std::unique_ptr<runtime::Feed> feed_;
  std::uint32_t window_ = mostInFlight / 4;
  std::deque<std::pair<runtime::DeliveryTag, std::string>> arrived_;
  std::deque<std::pair<runtime::DeliveryTag, broker::Ticket>> stored_;
  bool waitsForRoom_ = false;
  bool hasCommitted_ = false;
  std::string whyFull_;
};

}  // namespace

void checkBridge(const std::string& name, const config::Bridge& settings, const Connector& connector) {
  if (settings.to != settings.from && broker::hasWildcard(settings.to.name())) {
    throw std::invalid_argument("`to` cannot have a wildcard; leave it out to keep each message's destination");
  }
  if (settings.toProvider.empty()) checkBinding(connector, inwardBinding(name, settings));
  [[maybe_unused]] const selector::Selector parsed(settings.selector);
}

std::unique_ptr<Bridge> makeBridge(const std::string& name, const config::Bridge& settings, Switchboard& switchboard,
                                   broker::Broker& embedded, RemoteProvider& provider) {
  checkBridge(name, settings, *provider.connector());
  const auto started = [](auto bridge) -> std::unique_ptr<Bridge> {
    bridge->start();
    return bridge;
  };
  return settings.toProvider.empty()
             ? started(std::make_unique<Inbound>(name, settings, switchboard, embedded, provider))
             : started(std::make_unique<Outbound>(name, settings, switchboard, embedded, provider));
}

}  // namespace roost::providers
