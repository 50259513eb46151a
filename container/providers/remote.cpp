#include "providers/remote.hpp"

#include "broker/names.hpp"
#include "platform/log.hpp"
#include "providers/prefetch.hpp"
#include "providers/stage.hpp"
#include "selector/selector.hpp"
#include "wire/envelope.hpp"

#include <unordered_map>

namespace roost::providers {
namespace {

using runtime::DeliveryTag;

constexpr auto deadLetterRetryDelay = std::chrono::seconds(1);

Subscription subscriptionOf(const runtime::Binding& binding) {
  return {binding.handler, binding.destination, binding.selector, binding.ordered};
}

std::string makeDeadLetter(roost_message letter, std::string properties, std::string_view handler) {
  const Destination origin(letter.destination);
  std::string queueName = std::string(broker::dead::queuePrefix) + broker::asNamePart(origin.name());
  setField(properties, broker::dead::origin, origin.toString());
  if (origin.isTopic()) {
    queueName += "." + broker::asNamePart(handler);
    setField(properties, broker::dead::subscription, handler);
  }
  letter.original_destination = std::exchange(letter.destination, {ROOST_QUEUE, detail::borrow(queueName)});
  letter.properties = detail::borrow(properties);
  letter.expiration_ms = letter.delay_ms = 0;
  letter.dedup_id = {};  // or a Roost would drop the second death of one message
  return wire::makeEnvelope(letter);
}

/// A delivery's tag is its message's number on the link. It stays outstanding on the stage until the broker has
/// answered its commit, so that a failed commit can still cost that message, and no other, an attempt.
class RemoteFeed final : public runtime::Feed, private Switchboard::Member, private Stage::Events {
 public:
  RemoteFeed(Switchboard& switchboard, const broker::Broker& embedded, std::shared_ptr<const Connector> connector,
             const runtime::Binding& binding, runtime::FeedEvents& events)
      : Member(switchboard),
        embedded_(embedded),
        connector_(std::move(connector)),
        binding_(binding),
        topicSelector_(binding.destination.isTopic() ? binding.selector : ""),
        events_(events) {
    open();
  }

  void setWindow(std::uint32_t total, std::uint32_t perLane) override {
    window_ = total;
    laneWindow_ = perLane;
    applyWindow();
  }

  void hold(bool held) override { stage_->feed().hold(onHold_ = held); }
  void setPaused(bool paused) override { paused_ = paused; }

  std::optional<std::string_view> outage() const override {
    if (link_->state() == Link::State::Connected) return std::nullopt;
    return link_->trouble();
  }

  runtime::CommitResult commit(DeliveryTag tag, const runtime::Effects& effects) override {
    const std::size_t limit = embedded_.limits().messageBytes;
    for (const std::string_view send : effects.sends) {
      if (send.size() <= limit || wire::readEnvelope(send).body.size <= limit) continue;
      return {runtime::CommitResult::Status::Refused,
              fmt::format("a message is larger than limits.message_size, {} bytes", limit)};
    }
    Held* const message = takeBack(tag);
    if (message == nullptr) return {};
    message->step = Step::Committing;
    message->receipt = effects.receipt;
    ++committing_;
    link_->submit({std::uint64_t(tag), {effects.sends.begin(), effects.sends.end()}});
    return {};
  }

  void release(DeliveryTag tag, bool seen) override {
    if (const Held* message = takeBack(tag)) stage_->feed().release(message->stageTag, seen);
  }

  Failure fail(DeliveryTag tag, std::string_view reason, std::optional<Duration> delay) override {
    const Held* const message = takeBack(tag);
    return message != nullptr ? stage_->feed().fail(message->stageTag, reason, delay) : Failure{};
  }

  void reject(DeliveryTag tag, std::string_view reason) override {
    if (const Held* message = takeBack(tag)) stage_->feed().reject(message->stageTag, reason);
  }

  void expire(DeliveryTag tag) override {
    if (const Held* message = takeBack(tag)) stage_->feed().expire(message->stageTag);
  }

 private:
  enum class Step { Staged, Running, Committing, Leaving };

  struct Held {
    Fetched fetched;
    Step step = Step::Staged;
    DeliveryTag stageTag{};
    std::string receipt;
    std::string deadLetter;
    bool wasReported = false;
  };

  void open() {
    link_ = std::make_unique<Link>(switchboard(), connector_, binding_.handler, subscriptionOf(binding_));
    clearStage();
  }

  void clearStage() {
    held_.clear();
    unburied_.clear();
    running_ = committing_ = leaving_ = 0;
    prefetch_ = {};
    stage_ = std::make_unique<Stage>(binding_, embedded_, static_cast<Stage::Events&>(*this));
    stage_->feed().hold(onHold_);
  }

  Held* takeBack(DeliveryTag tag) {
    const auto found = held_.find(std::uint64_t(tag));
    if (found == held_.end() || found->second.step != Step::Running) return nullptr;
    found->second.step = Step::Staged;
    --running_;
    return &found->second;
  }

  void applyWindow() {
    const std::uint32_t slack = window_ == 0 ? 0 : committing_;
    stage_->feed().setWindow(window_ + slack, laneWindow_ + (binding_.ordered ? slack : 0));
  }

  bool poll() override {
    if (link_->state() == Link::State::Lost) return false;
    Traffic traffic = link_->collect();
    if (!traffic.outcomes.empty()) prefetch_.noteCommitting(committing_);
    for (const Outcome& outcome : traffic.outcomes) settle(outcome);
    if (link_->state() == Link::State::Lost) {
      clearStage();
      events_.onClosed(link_->trouble());
      return false;
    }
    for (Fetched& fetched : traffic.fetched) admit(std::move(fetched));
    if (paused_ && !held_.empty() && running_ + committing_ + leaving_ == 0) open();  // the broker takes them back

    applyWindow();
    if (stage_->dispatch()) return true;
    if (running_ < window_ && !onHold_ && !binding_.ordered) {
      prefetch_.noteStuck(held_.size() - running_ - committing_ - leaving_);
    }
    link_->setPrefetch(paused_ ? 0 : prefetch_.countFor(window_));
    wakeAt(stage_->nextDeadline());
    return false;
  }

  bool flush() override {
    link_->flush();
    return link_->state() != Link::State::Lost && stage_->wantsDispatch();
  }

  void wakeAt(std::optional<Timestamp> due) {
    if (!due || (alarm_ && alarmDue_ <= *due)) return;
    alarmDue_ = *due;
    const Duration wait = std::min<Duration>(*due - embedded_.now(), std::chrono::days(1));
    alarm_ = switchboard().loop().after(wait, [this] { alarm_.reset(); });
  }

  void admit(Fetched fetched) {
    const std::uint64_t number = fetched.number;
    prefetch_.noteSize(fetched.envelope.size());
    Held& message = held_[number] = {std::move(fetched)};
    roost_message view = wire::readEnvelope(message.fetched.envelope);
    view.delivery_count = message.fetched.deliveryCount;
    // A broker that selected from the subscription's queue would keep the rest there for ever.
    if (!topicSelector_.matchesAll() && !topicSelector_.matches(view)) return dismiss(message);
    try {
      stage_->add(number, view);
    } catch (const broker::Refusal& refusal) {
      std::string properties;
      setField(properties, broker::dead::reason, refusal.what());
      onDead(number, properties);
    }
  }

  /// Consumes it with no call, and sends its dead letter if it has one.
  void dismiss(Held& message) {
    message.step = Step::Leaving;
    ++leaving_;
    Unit unit{.number = message.fetched.number, .keepsIds = true};
    if (!message.deadLetter.empty()) unit.sends.push_back(message.deadLetter);
    link_->submit(std::move(unit));
  }

  void dismissLater(std::uint64_t number) {
    unburied_.push_back(number);
    if (unburied_.size() > 1) return;
    burial_ = switchboard().loop().after(deadLetterRetryDelay, [this] {
      for (const std::uint64_t waiting : std::exchange(unburied_, {})) dismiss(held_.at(waiting));
    });
  }

  void settle(const Outcome& outcome) {
    Held& message = held_.at(outcome.number);
    const Step step = std::exchange(message.step, Step::Staged);
    --(step == Step::Committing ? committing_ : leaving_);
    if (outcome.kind == Outcome::Kind::Committed) {
      if (step == Step::Committing) stage_->feed().commit(message.stageTag, {});
      if (!message.receipt.empty()) events_.onSettled(message.receipt);
      held_.erase(outcome.number);
      return;
    }
    message.receipt.clear();
    const std::string_view id = detail::view(wire::readEnvelope(message.fetched.envelope).id);
    if (step == Step::Leaving) {
      if (outcome.kind == Outcome::Kind::Failed) dismissLater(outcome.number);
      if (std::exchange(message.wasReported, true)) return;
      return log::write(log::Level::Error, {.handler = binding_.handler, .messageId = id},
                        "cannot dead-letter it, so it stays in its queue meanwhile: " + outcome.reason);
    }
    const std::string reason = "the commit was refused: " + outcome.reason;
    Failure failure;
    if (outcome.kind == Outcome::Kind::Failed) {
      failure = stage_->feed().fail(message.stageTag, reason, std::nullopt);
    } else {
      stage_->feed().reject(message.stageTag, reason);
    }
    events_.onCommitFailed(id, reason, failure.retryIn);
  }

  void onTurn(std::uint64_t number, const runtime::Delivery& delivery) override {
    Held& message = held_.at(number);
    message.step = Step::Running;
    message.stageTag = delivery.tag;
    ++running_;
    events_.onDelivery({.tag = DeliveryTag(number),
                        .envelope = message.fetched.envelope,
                        .destination = wire::readEnvelope(message.fetched.envelope).destination,
                        .deliveryCount = message.fetched.deliveryCount - 1 + delivery.deliveryCount,
                        .lane = delivery.lane,
                        .group = delivery.group});
  }

  void onDead(std::uint64_t number, std::string_view properties) override {
    Held& message = held_.at(number);
    const roost_message dead = wire::readEnvelope(message.fetched.envelope);
    message.deadLetter = makeDeadLetter(dead, std::string(properties), binding_.handler);
    dismiss(message);
  }

  const broker::Broker& embedded_;
  const std::shared_ptr<const Connector> connector_;
  const runtime::Binding binding_;
  const selector::Selector topicSelector_;
  runtime::FeedEvents& events_;

  std::unique_ptr<Link> link_;
  std::unique_ptr<Stage> stage_;
  std::unordered_map<std::uint64_t, Held> held_;
  std::uint32_t running_ = 0;
  std::uint32_t committing_ = 0;
  std::uint32_t leaving_ = 0;
  std::vector<std::uint64_t> unburied_;  // the broker did not take their dead letters
  platform::EventLoop::Handle burial_;

  std::uint32_t window_ = 0;
  std::uint32_t laneWindow_ = 0;
  bool onHold_ = false;
  bool paused_ = false;
  Prefetch prefetch_;
  platform::EventLoop::Handle alarm_;
  Timestamp alarmDue_;
};

}  // namespace

void checkBinding(const Connector& connector, const runtime::Binding& binding) {
  const auto require = [](bool condition, const char* otherwise) {
    if (!condition) throw std::invalid_argument(otherwise);
  };
  require(broker::members(binding.destination).size() == 1, "on a provider, the source is one queue or one topic");
  require(!binding.destination.isTemporary(), "on a provider, the source cannot be temporary");
  require(!binding.stateTtl, "state_ttl needs the embedded broker: a provider keeps no state or timers");
  if (binding.destination.isTopic()) {
    require(binding.durable, "durable = false needs the embedded broker: containers share a provider's subscription");
    require(binding.renamedFrom.empty(), "renamed_from cannot take over a subscription on a provider");
  }
  connector.check(subscriptionOf(binding));
}

void RemoteProvider::check(const runtime::Binding& binding) const {
  checkBinding(*connector_, binding);
  [[maybe_unused]] const selector::Selector parsed(binding.selector);
}

std::unique_ptr<runtime::Feed> RemoteProvider::subscribe(const runtime::Binding& binding, runtime::FeedEvents& events) {
  return std::make_unique<RemoteFeed>(switchboard_, embedded_, connector_, binding, events);
}

}  // namespace roost::providers
