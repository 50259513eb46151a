// RabbitMQ, through rabbitmq-c. Its transactions are not atomic, so a unit's sends are published, and its message is
// acknowledged once all are confirmed. Many units are on their way at once.
#include "broker/names.hpp"
#include "providers/amqp_session.hpp"
#include "providers/connection.hpp"
#include "providers/ids.hpp"
#include "wire/envelope.hpp"
#include "wire/utf8.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <list>
#include <map>
#include <ranges>
#include <set>
#include <thread>

namespace roost::providers {
namespace {

using detail::view;

constexpr std::string_view topicExchange = "amq.topic";
constexpr amqp_channel_t channel = AmqpSession::channel;
constexpr int mostFramesInExchange = 256;
constexpr std::size_t mostKnownQueues = 10'000;
constexpr std::chrono::milliseconds acknowledgementTime{300};

std::string queueOf(const Subscription& subscription) {
  const std::string& name = subscription.source.name();
  return subscription.source.isQueue() ? name : "roost." + subscription.name + "." + name;
}

std::string bindingKeyOf(std::string topic) {
  if (topic == ">" || topic.ends_with(".>")) topic.back() = '#';
  return topic;
}

roost_message withId(roost_message message, std::string_view id) {
  message.id = detail::borrow(id);
  return message;
}

/// One message on its way to one destination.
struct Publication {
  Publication(const roost_message& source, Destination to, std::string newId)
      : destination(std::move(to)), id(std::move(newId)), message(withId(source, id)) {}

  Destination destination;
  std::string id;
  AmqpMessage message;
};

class RabbitMqConnection final : public Connection {
 public:
  RabbitMqConnection(const AmqpNode& node, const std::optional<Subscription>& subscription)
      : session_(node), subscription_(subscription) {
    amqp_confirm_select(state(), channel);
    session_.checkLastCall();
    if (!subscription) return;
    queue_ = queueOf(*subscription);
    if (const auto refusal = session_.ensureQueue(queue_)) throw std::runtime_error(*refusal);
    if (subscription->source.isQueue()) return;
    amqp_queue_bind(state(), channel, amqpBytes(queue_), amqpBytes(topicExchange),
                    amqpBytes(bindingKeyOf(subscription->source.name())), amqp_empty_table);
    session_.checkLastCall();
  }

  void setPrefetch(std::uint32_t count) override {
    prefetch_ = count;
    if (count == 0) cancel();
  }

  void submit(Unit unit) override {
    std::list<Publication> publications;
    try {
      prepare(unit, publications);
    } catch (const std::runtime_error& error) {
      return outcomes_.push_back({unit.number, Outcome::Kind::Refused, error.what()});
    }
    for (const Publication& publication : publications) {
      if (auto refusal = ensureExists(publication.destination)) {
        return outcomes_.push_back({unit.number, Outcome::Kind::Failed, std::move(*refusal)});
      }
    }
    if (publications.empty()) return outcomes_.push_back({unit.number});
    unfinished_[unit.number] = {publications.size(), {unit.number}};
    for (Publication& publication : publications) publish(unit.number, publication);
  }

  bool hasUnfinished() const override { return !unfinished_.empty() || !outcomes_.empty(); }

  void exchange(client::Waiter& waiter, Traffic& traffic) override {
    renewConsumer();
    if (!mayHaveMore_ && outcomes_.empty() && !amqp_frames_enqueued(state()) && !amqp_data_in_buffer(state())) {
      waiter.wait(amqp_get_sockfd(state()), POLLIN, client::after(AmqpSession::heartBeat / 4));
    }
    int frames = 0;
    while (frames < mostFramesInExchange && readFrame(traffic)) ++frames;
    mayHaveMore_ = frames == mostFramesInExchange;
    renewConsumer();
    if (subscription_) acknowledge();
    std::ranges::move(outcomes_, std::back_inserter(traffic.outcomes));
    outcomes_.clear();
  }

  /// Nothing confirms an acknowledgement, and a quorum queue forgets those that it has yet to apply when their channel
  /// closes. Their messages would be handled again.
  void sayGoodbye(client::Waiter&) override {
    std::this_thread::sleep_until(lastAcknowledged_ + acknowledgementTime);
    AmqpSession::check(amqp_channel_close(state(), channel, AMQP_REPLY_SUCCESS));
    AmqpSession::check(amqp_connection_close(state(), AMQP_REPLY_SUCCESS));
  }

 private:
  struct Unconfirmed {
    std::uint64_t unit;
    Destination destination;
    std::string id;
  };

  struct Progress {
    std::size_t unconfirmed = 0;
    Outcome outcome;
  };

  amqp_connection_state_t state() const { return session_.state(); }

  void renewConsumer() {
    if (credit_ != prefetch_ && isCreditUsedUp()) cancel();
    if (credit_ == 0 && unacknowledged_.size() < prefetch_) consume();
  }

  void consume() {
    amqp_basic_qos(state(), channel, 0, std::uint16_t(prefetch_), 0);
    session_.checkLastCall();
    amqp_basic_consume(state(), channel, amqpBytes(queue_), amqpBytes(std::to_string(++consumers_)), 0, 0, 0,
                       amqp_empty_table);
    session_.checkLastCall();
    credit_ = prefetch_;
    olderTags_ = unacknowledged_.empty() ? 0 : unacknowledged_.rbegin()->first;
  }

  /// A consumer's prefetch is fixed, so a change takes a new consumer. That waits until nothing can be on its way to
  /// the old one, since the broker would requeue those messages and let later ones overtake them.
  bool isCreditUsedUp() const {
    return credit_ != 0 && unacknowledged_.size() >= credit_ &&
           std::distance(unacknowledged_.upper_bound(olderTags_), unacknowledged_.end()) >= credit_;
  }

  /// What the consumer fetched stays with the channel.
  void cancel() {
    if (std::exchange(credit_, 0) == 0) return;
    amqp_basic_cancel(state(), channel, amqpBytes(std::to_string(consumers_)));
    session_.checkLastCall();
  }

  /// Does no I/O, so that a unit with a send that AMQP cannot carry publishes nothing.
  void prepare(const Unit& unit, std::list<Publication>& publications) const {
    const std::string_view idPrefix = unit.keepsIds ? std::string_view() : unacknowledged_.at(unit.number);
    const std::size_t mostHeaderBytes = std::size_t(amqp_get_frame_max(state())) / 2;  // they go in one frame
    std::size_t count = 0;
    for (const std::string& envelope : unit.sends) {
      const roost_message message = wire::readEnvelope(envelope);
      wire::checkCollections(message);
      if (envelope.size() - message.body.size > mostHeaderBytes) {
        throw FormatError(fmt::format("RabbitMQ takes {} bytes of headers and properties at most", mostHeaderBytes));
      }
      const std::string id = idPrefix.empty() ? std::string(view(message.id)) : fmt::format("{}{}", idPrefix, ++count);
      for (Destination& destination : broker::members(Destination(message.destination))) {
        shortString(destination.name(), "a destination's name");
        if (broker::hasWildcard(destination.name())) throw FormatError("cannot send to " + destination.toString());
        publications.emplace_back(message, std::move(destination), id);
      }
    }
  }

  std::optional<std::string> ensureExists(const Destination& destination) {
    if (destination.kind() != DestinationKind::Queue || knownQueues_.contains(destination.name())) return std::nullopt;
    std::optional<std::string> refusal = session_.ensureQueue(destination.name());
    if (knownQueues_.size() == mostKnownQueues) knownQueues_.clear();
    if (!refusal) knownQueues_.insert(destination.name());
    return refusal;
  }

  void publish(std::uint64_t unit, Publication& publication) {
    constexpr amqp_boolean_t mandatory = 1;
    const Destination& to = publication.destination;
    AmqpSession::check(amqp_basic_publish(state(), channel, amqpBytes(to.isTopic() ? topicExchange : ""),
                                          amqpBytes(to.name()), mandatory, 0, &publication.message.properties,
                                          publication.message.body));
    unconfirmed_.emplace_hint(unconfirmed_.end(), ++published_,
                              Unconfirmed{unit, std::move(publication.destination), std::move(publication.id)});
  }

  /// Returns false if there was none. rabbitmq-c sends and checks the heart-beats in here.
  bool readFrame(Traffic& traffic) {
    amqp_maybe_release_buffers(state());
    amqp_frame_t frame;
    constexpr timeval noWait{};
    const int status = amqp_simple_wait_frame_noblock(state(), &frame, &noWait);
    if (status == AMQP_STATUS_TIMEOUT) return false;
    AmqpSession::check(status);
    if (frame.frame_type != AMQP_FRAME_METHOD) throw std::runtime_error("the broker sent an unexpected frame");

    const void* const fields = frame.payload.method.decoded;
    switch (frame.payload.method.id) {
      case AMQP_BASIC_DELIVER_METHOD: fetch(*static_cast<const amqp_basic_deliver_t*>(fields), traffic); break;
      case AMQP_BASIC_RETURN_METHOD: noteUnroutable(*static_cast<const amqp_basic_return_t*>(fields)); break;
      case AMQP_BASIC_ACK_METHOD: confirm(*static_cast<const amqp_basic_ack_t*>(fields), true); break;
      case AMQP_BASIC_NACK_METHOD: confirm(*static_cast<const amqp_basic_nack_t*>(fields), false); break;
      case AMQP_BASIC_CANCEL_METHOD: throw std::runtime_error("the broker cancelled the consumer of " + queue_);
      default: throw std::runtime_error(AmqpSession::whyClosed(frame.payload.method));
    }
    return true;
  }

  void withContent(const auto& action) {
    amqp_message_t content;
    AmqpSession::check(amqp_read_message(state(), channel, &content, 0));
    const std::unique_ptr<amqp_message_t, void (*)(amqp_message_t*)> owner(&content, amqp_destroy_message);
    action(reader_.read(content));
  }

  void fetch(const amqp_basic_deliver_t& delivery, Traffic& traffic) {
    const Destination& source = subscription_.value().source;
    const std::string name = source.isTopic() ? wire::repairUtf8(textOf(delivery.routing_key)) : "";
    withContent([&](roost_message message) {
      message.destination = name.empty() ? source.raw() : roost_destination{ROOST_TOPIC, detail::borrow(name)};
      const std::uint32_t count = std::max(message.delivery_count, delivery.redelivered != 0 ? 2U : 1U);
      traffic.fetched.push_back({delivery.delivery_tag, wire::makeEnvelope(message), count});
      unacknowledged_.emplace_hint(unacknowledged_.end(), delivery.delivery_tag,
                                   message.id.size != 0 ? derivedIdPrefix(subscription_->name, message) : "");
    });
  }

  /// The broker returns a message before it confirms it, and does not say which publication it was.
  void noteUnroutable(const amqp_basic_return_t& returned) {
    const std::string name(textOf(returned.routing_key));
    const bool isTopic = returned.exchange.len != 0;
    knownQueues_.erase(name);
    withContent([&](const roost_message& message) {
      for (const auto& [number, sent] : unconfirmed_) {
        if (sent.id != view(message.id) || sent.destination.name() != name || sent.destination.isTopic() != isTopic) {
          continue;
        }
        blame(sent, isTopic ? "has no subscriber, so RabbitMQ could not route a message" : "does not exist");
      }
    });
  }

  void blame(const Unconfirmed& sent, std::string_view fault) {
    unfinished_.at(sent.unit).outcome = {sent.unit, Outcome::Kind::Failed,
                                         fmt::format("{} {}", sent.destination.toString(), fault)};
  }

  void confirm(const auto& answer, bool accepted) {
    const auto end = unconfirmed_.upper_bound(answer.delivery_tag);
    auto sent = answer.multiple != 0 ? unconfirmed_.begin() : unconfirmed_.lower_bound(answer.delivery_tag);
    for (; sent != end; sent = unconfirmed_.erase(sent)) {
      if (!accepted) blame(sent->second, "did not accept a message; it may be full");
      const auto unit = unfinished_.find(sent->second.unit);
      if (--unit->second.unconfirmed != 0) continue;
      outcomes_.push_back(std::move(unit->second.outcome));
      unfinished_.erase(unit);
    }
  }

  /// One method covers the oldest messages, up to the first that must stay.
  void acknowledge() {
    std::vector<std::uint64_t> tags;
    for (const Outcome& outcome : outcomes_) {
      if (outcome.kind == Outcome::Kind::Committed) tags.push_back(outcome.number);
    }
    if (tags.empty()) return;
    lastAcknowledged_ = std::chrono::steady_clock::now();
    std::ranges::sort(tags);
    std::size_t oldest = 0;
    for (; oldest < tags.size() && tags[oldest] == unacknowledged_.begin()->first; ++oldest) {
      unacknowledged_.erase(unacknowledged_.begin());
    }
    if (oldest > 0) AmqpSession::check(amqp_basic_ack(state(), channel, tags[oldest - 1], 1));
    for (const std::uint64_t tag : std::span(tags).subspan(oldest)) {
      AmqpSession::check(amqp_basic_ack(state(), channel, tag, 0));
      unacknowledged_.erase(tag);
    }
  }

  AmqpSession session_;
  AmqpReader reader_;
  bool mayHaveMore_ = false;

  const std::optional<Subscription> subscription_;
  std::string queue_;
  std::uint32_t prefetch_ = 0;
  std::uint32_t credit_ = 0;                             // the consumer's prefetch; zero while there is none
  std::uint64_t olderTags_ = 0;                          // up to this one, deliveries were to earlier consumers
  std::uint64_t consumers_ = 0;                          // the latest one's tag
  std::map<std::uint64_t, std::string> unacknowledged_;  // by delivery tag, the prefix of its sends' ids
  std::chrono::steady_clock::time_point lastAcknowledged_;

  std::set<std::string> knownQueues_;
  std::uint64_t published_ = 0;
  std::map<std::uint64_t, Unconfirmed> unconfirmed_;
  std::map<std::uint64_t, Progress> unfinished_;
  std::vector<Outcome> outcomes_;
};

class RabbitMqConnector final : public Connector {
 public:
  RabbitMqConnector(config::Provider settings, std::filesystem::path home)
      : settings_(std::move(settings)), home_(std::move(home)) {
    for (const auto part : std::views::split(settings_.url, ',')) {
      std::string url(part.begin(), part.end());
      const AmqpNode& node = nodes_.emplace_back(AmqpNode::parse(url.erase(0, url.find_first_not_of(' '))));
      addresses_.push_back(fmt::format("{}://{}:{}", node.tls ? "amqps" : "amqp", node.host, node.port));
    }
  }

  void check(const Subscription& subscription) const override {
    if (!subscription.selector.empty()) throw std::invalid_argument("RabbitMQ has no selectors");
    if (subscription.source.isQueue() && broker::hasWildcard(subscription.source.name())) {
      throw std::invalid_argument("RabbitMQ has no wildcards for queues");
    }
    shortString(queueOf(subscription), "the queue's name");
  }

  const std::vector<std::string>& addresses() const override { return addresses_; }

  std::unique_ptr<Connection> connect(std::size_t index, const std::optional<Subscription>& subscription,
                                      client::Waiter&) const override {
    AmqpNode node = nodes_.at(index);
    node.caFile = settings_.caFile;
    if (!settings_.user.empty()) node.user = settings_.user;
    if (settings_.password != config::Secret()) node.password = settings_.password.read(home_);
    return std::make_unique<RabbitMqConnection>(node, subscription);
  }

 private:
  config::Provider settings_;
  std::filesystem::path home_;
  std::vector<AmqpNode> nodes_;
  std::vector<std::string> addresses_;
};

}  // namespace

std::shared_ptr<const Connector> makeRabbitMqConnector(const config::Provider& settings,
                                                       const std::filesystem::path& home) {
  return std::make_shared<RabbitMqConnector>(settings, home);
}

}  // namespace roost::providers
