// ActiveMQ, or another Roost, over OpenWire. The units that have gathered share one broker transaction: its sends go
// first, and only when the broker has taken them all do the acknowledgements and the commit follow.
#include "broker/names.hpp"
#include "client/channel.hpp"
#include "openwire/conversion.hpp"
#include "providers/connection.hpp"
#include "providers/ids.hpp"
#include "wire/envelope.hpp"

#include <poll.h>

#include <algorithm>
#include <deque>
#include <map>

namespace roost::providers {
namespace {

using client::Clock;
using Cause = client::Error::Cause;
using Operation = openwire::TransactionInfo::Operation;

constexpr std::size_t mostUnitsInBatch = 1024;
constexpr std::size_t mostBytesInBatch = 4 << 20;
constexpr std::int32_t noUnit = -2;  // as a command's id; that of a send is its unit's place in the batch

bool isVirtualTopic(const Destination& source) {
  return source.isTopic() && source.name().starts_with("VirtualTopic.");
}

/// Any other topic takes a JMS durable subscription, which serves one connection at a time.
bool needsDurableSubscription(const std::optional<Subscription>& subscription) {
  return subscription && subscription->source.isTopic() && !isVirtualTopic(subscription->source);
}

Destination consumedBy(const Subscription& subscription) {
  if (!isVirtualTopic(subscription.source)) return subscription.source;
  std::string name = broker::asNamePart(subscription.name);
  std::ranges::replace(name, '.', '_');
  return queue("Consumer." + name + "." + subscription.source.name());
}

/// What acknowledges a fetched message.
struct Claim {
  openwire::MessageId id() const { return {text, {connection, session, producer}, sequence, brokerSequence}; }

  Destination destination;
  std::string text;
  std::string connection;
  std::int64_t session, producer, sequence, brokerSequence;
};

class ActiveMqConnection final : public Connection {
 public:
  ActiveMqConnection(const client::Endpoint& endpoint, const client::ConnectionOptions& options,
                     const std::optional<Subscription>& subscription, client::Waiter& waiter)
      : channel_(endpoint, options,
                 {.connectionId = {id_},
                  .clientId = options.clientId.empty() ? id_ : options.clientId,
                  .user = options.user,
                  .password = options.password},
                 waiter) {
    ask(openwire::SessionInfo{.sessionId = {id_, 1}});
    ask(openwire::ProducerInfo{.producerId = producerId()});
    if (subscription) {
      source_ = consumedBy(*subscription);
      isVirtual_ = isVirtualTopic(subscription->source);
      const std::string none;
      ask(openwire::ConsumerInfo{.consumerId = consumerId(),
                                 .destination = source_->raw(),
                                 .selector = subscription->source.isQueue() ? subscription->selector : none,
                                 .subscriptionName = source_->isTopic() ? subscription->name : none,
                                 .exclusive = subscription->exclusive && source_->isQueue()});
    }
    awaitAnswers(waiter, connectTimeout);
  }

  void setPrefetch(std::uint32_t count) override {
    channel_.queue(openwire::ConsumerControl{
        .destination = source_.value().raw(), .consumerId = consumerId(), .prefetch = std::int32_t(count)});
  }

  void submit(Unit unit) override { waiting_.push_back(std::move(unit)); }
  bool hasUnfinished() const override { return !waiting_.empty() || !batch_.empty(); }

  void exchange(client::Waiter& waiter, Traffic& traffic) override {
    if (batch_.empty() && !waiting_.empty()) sendBatch();
    transfer(waiter, client::never, traffic);
    if (batch_.empty() || unanswered_ != 0) return;
    if (committing_) return conclude(traffic);
    faults_.empty() && !complaint_ ? commit() : rollBack(traffic);
  }

  void sayGoodbye(client::Waiter& waiter) override {
    ask(openwire::RemoveInfo{.objectId = openwire::ConnectionId{id_}});
    awaitAnswers(waiter, std::chrono::seconds(2));
    channel_.queue(openwire::ShutdownInfo{});
    channel_.write();
  }

 private:
  openwire::ProducerId producerId() const { return {id_, 1, 1}; }
  openwire::ConsumerId consumerId() const { return {id_, 1, 1}; }
  openwire::LocalTransactionId transactionId() const { return {transaction_, {id_}}; }
  openwire::TransactionInfo step(Operation operation) const { return {{}, {id_}, transactionId(), operation}; }

  void ask(auto command) {
    command.header = {noUnit, true};
    channel_.queue(command);
    ++unanswered_;
  }

  void awaitAnswers(client::Waiter& waiter, Duration patience) {
    Traffic ignored;  // nothing comes before a prefetch is set, and what comes after the goodbye goes back
    for (const client::Instant deadline = client::after(patience); unanswered_ != 0;) {
      if (Clock::now() >= deadline) throw std::runtime_error("it did not answer in time");
      transfer(waiter, deadline, ignored);
    }
  }

  void transfer(client::Waiter& waiter, client::Instant deadline, Traffic& traffic) {
    const Duration patience = channel_.terms().maxInactivity;
    if (patience > Duration::zero() && Clock::now() >= nextBeat_) {
      channel_.queue(openwire::KeepAliveInfo{});
      nextBeat_ = client::after(patience / 4);
    }
    channel_.write();
    if (!channel_.mayHaveMore()) {
      waiter.wait(channel_.descriptor(), channel_.unwritten() > 0 ? POLLIN | POLLOUT : POLLIN,
                  patience > Duration::zero() ? std::min(deadline, nextBeat_) : deadline);
    }
    if (channel_.read()) {
      lastHeard_ = Clock::now();
    } else if (patience > Duration::zero() && Clock::now() - lastHeard_ > patience) {
      throw std::runtime_error("it was silent for " + std::to_string(patience.count()) + " ms");
    }
    while (const openwire::Command* const command = channel_.next()) handle(*command, traffic);
  }

  void handle(const openwire::Command& command, Traffic& traffic) {
    if (const auto* dispatch = std::get_if<openwire::MessageDispatch>(&command)) {
      if (dispatch->message) fetch(*dispatch, traffic);
    } else if (std::holds_alternative<openwire::Response>(command)) {
      --unanswered_;
    } else if (const auto* refusal = std::get_if<openwire::ExceptionResponse>(&command)) {
      --unanswered_;
      const client::Error error = client::toError(refusal->exception);
      const auto place = std::size_t(refusal->correlationId);
      place < batch_.size() ? blame(place, error) : complain(error);
    } else if (const auto* error = std::get_if<openwire::ConnectionError>(&command)) {
      if (committing_) throw client::toError(error->exception);
      complain(client::toError(error->exception));
    } else if (const auto* control = std::get_if<openwire::ConsumerControl>(&command)) {
      if (control->close) throw std::runtime_error("the broker closed the consumer");
    } else if (const auto* probe = std::get_if<openwire::KeepAliveInfo>(&command)) {
      if (probe->header.responseRequired) channel_.queue(openwire::KeepAliveInfo{});
    }
  }

  void fetch(const openwire::MessageDispatch& dispatch, Traffic& traffic) {
    const openwire::MessageId& id = dispatch.message->messageId;
    const std::uint64_t number = ++fetched_;
    try {
      roost_message message = converter_.fromDispatch(dispatch);
      if (source_->isQueue()) message.destination = dispatch.destination;
      if (isVirtual_) {
        const auto topic = broker::virtualTopicOf(detail::view(dispatch.destination.name));
        if (topic) message.destination = {ROOST_TOPIC, detail::borrow(*topic)};
        message.original_destination = {};
      }
      traffic.fetched.push_back({number, wire::makeEnvelope(message), message.delivery_count});
    } catch (const FormatError& error) {
      // Only the broker can dead-letter what Roost cannot read.
      channel_.queue(openwire::MessageAck{.destination = dispatch.destination,
                                          .consumerId = consumerId(),
                                          .type = openwire::MessageAck::Type::Poison,
                                          .first = id,
                                          .last = id,
                                          .count = 1,
                                          .poisonCause = {"java.lang.Throwable", error.what()}});
      return;
    }
    claims_.emplace_hint(
        claims_.end(), number,
        Claim{Destination(dispatch.destination), std::string(id.textView), std::string(id.producer.connection),
              id.producer.session, id.producer.value, id.producerSequence, id.brokerSequence});
  }

  void sendBatch() {
    ++transaction_;
    channel_.queue(step(Operation::Begin));
    const std::size_t most = alone_ > 0 ? 1 : mostUnitsInBatch;
    std::size_t bytes = 0;
    for (; !waiting_.empty() && batch_.size() < most && bytes < mostBytesInBatch; waiting_.pop_front()) {
      for (const std::string& envelope : batch_.emplace_back(std::move(waiting_.front())).sends) {
        send(envelope, batch_.size() - 1);
        bytes += envelope.size();
      }
    }
    bytes == 0 ? commit() : ask(openwire::FlushCommand{});
  }

  void send(std::string_view envelope, std::size_t place) try {
    roost_message message = wire::readEnvelope(envelope);
    message.user = {};  // only the broker can vouch for it
    openwire::Message command = converter_.toSend(message);
    command.header = {std::int32_t(place), careful_};
    command.producerId = producerId();
    command.messageId = {detail::view(message.id), producerId(), ++sent_};
    command.transactionId = transactionId();
    channel_.queue(command);
    unanswered_ += careful_ ? 1 : 0;
  } catch (const std::runtime_error& error) {
    blame(place, {Cause::InvalidMessage, error.what()});
  }

  void blame(std::size_t place, const client::Error& error) {
    const Outcome::Kind kind = error.cause() == Cause::InvalidMessage ? Outcome::Kind::Refused : Outcome::Kind::Failed;
    faults_.try_emplace(place, Outcome{batch_[place].number, kind, error.what()});
  }

  void complain(const client::Error& error) {
    if (batch_.empty()) throw client::Error(error);
    complaint_ = error;
  }

  void commit() {
    if (source_) acknowledge();
    ask(step(Operation::CommitOnePhase));
    committing_ = true;
  }

  /// One command covers each run of messages that came one after another.
  void acknowledge() {
    std::vector<std::uint64_t> numbers;
    for (const Unit& unit : batch_) numbers.push_back(unit.number);
    std::ranges::sort(numbers);
    for (std::size_t start = 0, end = 1; start < numbers.size(); start = end++) {
      const Claim& first = claims_.at(numbers[start]);
      while (end < numbers.size() && numbers[end] == numbers[end - 1] + 1 &&
             claims_.at(numbers[end]).destination == first.destination) {
        ++end;
      }
      channel_.queue(openwire::MessageAck{.destination = first.destination.raw(),
                                          .transactionId = transactionId(),
                                          .consumerId = consumerId(),
                                          .first = first.id(),
                                          .last = claims_.at(numbers[end - 1]).id(),
                                          .count = std::int32_t(end - start)});
    }
  }

  /// A complaint does not say which send it is about, so the batch goes again with an answer to each.
  void rollBack(Traffic& traffic) {
    if (faults_.empty() && careful_) throw client::Error(*complaint_);
    channel_.queue(step(Operation::Rollback));
    careful_ = complaint_.has_value();
    requeue(traffic);
  }

  void conclude(Traffic& traffic) {
    committing_ = careful_ = false;
    if (complaint_) {
      // Any other error, such as one of the broker's disk, leaves the outcome unknown until it redelivers or does not.
      if (complaint_->cause() == Cause::Refused) throw client::Error(*complaint_);
      if (batch_.size() == 1) blame(0, *complaint_);
      if (batch_.size() > 1) alone_ = batch_.size();
      return requeue(traffic);
    }
    for (const Unit& unit : batch_) {
      claims_.erase(unit.number);
      traffic.outcomes.push_back({unit.number});
    }
    alone_ -= std::min(alone_, batch_.size());
    batch_.clear();
  }

  /// Reports the units at fault, and puts the rest back in front of the line.
  void requeue(Traffic& traffic) {
    for (std::size_t place = batch_.size(); place-- > 0;) {
      if (!faults_.contains(place)) waiting_.push_front(std::move(batch_[place]));
    }
    for (auto& [place, outcome] : faults_) traffic.outcomes.push_back(std::move(outcome));
    alone_ -= std::min(alone_, faults_.size());
    batch_.clear();
    faults_.clear();
    complaint_.reset();
  }

  const std::string id_ = randomId();
  client::Channel channel_;
  openwire::MessageConverter converter_{client::maxIncomingBytes};
  client::Instant lastHeard_ = Clock::now();
  client::Instant nextBeat_ = lastHeard_;
  std::size_t unanswered_ = 0;

  std::optional<Destination> source_;
  bool isVirtual_ = false;
  std::uint64_t fetched_ = 0;
  std::map<std::uint64_t, Claim> claims_;

  std::deque<Unit> waiting_;
  std::vector<Unit> batch_;
  std::int64_t transaction_ = 0;
  std::int64_t sent_ = 0;
  bool committing_ = false;
  bool careful_ = false;   // each send asks for an answer
  std::size_t alone_ = 0;  // how many units go in a transaction each, after a commit that failed
  std::map<std::size_t, Outcome> faults_;
  std::optional<client::Error> complaint_;
};

class ActiveMqConnector final : public Connector {
 public:
  ActiveMqConnector(const config::Provider& settings, std::filesystem::path home)
      : settings_(settings), home_(std::move(home)), endpoints_(client::BrokerUrl::parse(settings.url).endpoints) {
    for (const client::Endpoint& endpoint : endpoints_) addresses_.push_back(endpoint.text);
  }

  void check(const Subscription& subscription) const override {
    if (isVirtualTopic(subscription.source) && broker::hasWildcard(subscription.source.name())) {
      throw std::invalid_argument("a virtual topic cannot have a wildcard: each needs a queue of its own");
    }
  }

  const std::vector<std::string>& addresses() const override { return addresses_; }

  std::unique_ptr<Connection> connect(std::size_t node, const std::optional<Subscription>& subscription,
                                      client::Waiter& waiter) const override try {
    const client::ConnectionOptions options{
        .user = settings_.user,
        .password = settings_.password.read(home_),
        .clientId = needsDurableSubscription(subscription) ? "roost." + subscription->name : "",
        .tls = {.caFile = settings_.caFile},
        .timeout = connectTimeout};
    return std::make_unique<ActiveMqConnection>(endpoints_.at(node), options, subscription, waiter);
  } catch (const client::Error& error) {
    if (error.cause() != Cause::InvalidClientId) throw;
    throw std::runtime_error("another container has the subscription (several can share a topic named VirtualTopic.*)");
  }

 private:
  config::Provider settings_;
  std::filesystem::path home_;
  std::vector<client::Endpoint> endpoints_;
  std::vector<std::string> addresses_;
};

}  // namespace

std::shared_ptr<const Connector> makeActiveMqConnector(const config::Provider& settings,
                                                       const std::filesystem::path& home) {
  return std::make_shared<ActiveMqConnector>(settings, home);
}

}  // namespace roost::providers
