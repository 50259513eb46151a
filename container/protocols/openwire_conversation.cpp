// The broker's side of OpenWire: one member for each command that a client sends.
#include "openwire/big_endian.hpp"
#include "openwire/negotiation.hpp"
#include "protocols/connection.hpp"
#include "protocols/openwire_consumer.hpp"
#include "protocols/openwire_errors.hpp"
#include "protocols/openwire_watcher.hpp"
#include "wire/utf8.hpp"

namespace roost::protocols {
namespace {

using namespace openwire;
using namespace std::chrono_literals;
using broker::Refusal;
using Cause = Refusal::Cause;

constexpr std::size_t maxErrorBytes = 8 << 10;
constexpr std::size_t fixedFieldBytes = 64 << 10;  // what a frame may hold besides a body and headers

Destination required(const roost_destination& destination) {
  if (destination.kind == ROOST_NO_DESTINATION) throw Refusal(Cause::InvalidDestination, "no destination was given");
  return Destination(destination);
}

/// The header of the command that `frame` is the start of, if that much has arrived.
std::optional<Header> peekHeader(std::string_view frame) {
  constexpr std::size_t lengthAndType = 5;
  if (frame.size() < lengthAndType + sizeof(Header::commandId) + 1) return std::nullopt;
  frame.remove_prefix(lengthAndType);
  return Header{takeNumber<std::int32_t>(frame), frame.front() == 1};
}

/// Numbers as a map key. Those of a session are a prefix of those of its consumers and producers.
template <std::size_t count>
struct Key {
  std::array<std::int64_t, count> numbers;
  std::string_view view() const { return {reinterpret_cast<const char*>(numbers.data()), sizeof numbers}; }
};

Key<1> keyOf(const SessionId& id) { return {{id.value}}; }
Key<1> keyOf(const LocalTransactionId& id) { return {{id.value}}; }
Key<2> keyOf(const ConsumerId& id) { return {{id.session, id.value}}; }
Key<2> keyOf(const ProducerId& id) { return {{id.session, id.value}}; }

void eraseUnder(auto& map, std::string_view prefix, const auto& beforeErasing) {
  for (auto at = map.lower_bound(prefix); at != map.end() && at->first.starts_with(prefix); at = map.erase(at)) {
    beforeErasing(at->second);
  }
}

class OpenWireConversation final : public Connection {
 public:
  OpenWireConversation(Directory& directory, Link& link, std::string_view peer)
      : Connection(directory, link, "openwire " + std::string(peer)),
        terms_{.converter = MessageConverter(directory.broker.limits().messageBytes)} {
    appendOffer(offer(), firstOutput());
  }

  ~OpenWireConversation() override { unregister(); }

 private:
  struct Producer {
    bool hasWindow = false;
    std::string markName;                    // set for a client that resends after a reconnection
    std::optional<std::int64_t> storedUpTo;  // by its earlier connections
    Instant marksFrom;
  };

  std::size_t maxFrameBytes() {
    const broker::Limits& limits = directory().broker.limits();
    return std::min<std::size_t>(limits.messageBytes + limits.headerBytes + fixedFieldBytes, INT32_MAX);
  }

  Terms offer() { return {.maxFrameBytes = maxFrameBytes()}; }

  std::size_t measure(std::string_view input) override {
    try {
      const std::size_t size = frameSize(input, isConnected() ? maxFrameBytes() : maxGreetingBytes);
      return size <= input.size() ? size : 0;
    } catch (const FormatError& error) {
      const std::optional<Header> header = peekHeader(input);
      const auto length = takeNumber<std::int32_t>(input);
      if (length <= 0 || !isConnected() || (header && !header->responseRequired)) throw;
      // Unanswered, a reconnecting client would send it again for ever. Java writes the length ahead of the header.
      if (header) refuse(*header, toJava(Refusal(Cause::InvalidMessage, error.what())));
      failAfterFrame(header ? sizeof length + length : 0, error.what());
      return 0;
    }
  }

  Outcome handle(std::string_view frame) override {
    const Command& command = decoder_.decode(frame, version());
    if ((terms_.version == 0) != std::holds_alternative<WireFormatInfo>(command)) {
      throw FormatError("WireFormatInfo must come first, and once");
    }
    return std::visit([this](const auto& each) { return carryOut(each); }, command);
  }

  Outcome carryOut(const WireFormatInfo& info) {
    const Terms terms = negotiate(offer(), info);
    terms_.version = terms.version;
    if (terms.maxInactivity > 0s) {
      keepAlive(std::max<Duration>(terms.maxInactivity / 3, 10ms), std::max<Duration>(terms.maxInactivity * 3 / 2, 1s),
                terms.inactivityInitialDelay);
    }
    notify(frameOf(BrokerInfo{.brokerId = {directory().name}, .name = "roost"}));
    return Outcome::Done;
  }

  Outcome carryOut(const KeepAliveInfo& info) {
    if (info.header.responseRequired) notify(heartbeatFrame());
    return Outcome::Done;
  }

  Outcome carryOut(const ShutdownInfo& info) {
    answer(info.header);
    end({"the client said goodbye", true});
    return Outcome::Done;
  }

  Outcome carryOut(const ConnectionControl& control) {
    answer(control.header);
    return Outcome::Done;
  }

  Outcome carryOut(const ConnectionInfo& info) {
    if (info.connectionId.value.empty()) throw FormatError("ConnectionInfo has no connection id");
    if (!isConnected()) {
      logIn({std::string(info.user), std::string(info.password)},
            [this, info, id = std::string(info.connectionId.value), clientId = std::string(info.clientId)](bool good) {
              resends_ = info.faultTolerant || info.failoverReconnect;
              reconnected_ = info.failoverReconnect;
              good ? admit(info.header, id, clientId) : turnAway(info.header);
            });
    } else if (info.connectionId.value == terms_.connectionId) {
      answer(info.header);
    } else {
      refuse(info.header, {jmsException, "a socket carries one connection"});
    }
    return Outcome::Done;
  }

  /// The commands that need a login. Each `serve` answers for itself, or throws.
  template <class Request>
  Outcome carryOut(const Request& request) {
    if constexpr (requires { serve(request); }) {
      if (!isConnected()) throw FormatError("a command came before ConnectionInfo");
      try {
        return serve(request);
      } catch (const Refusal& refusal) {
        refuse(request, toJava(refusal));
      } catch (const FormatError& error) {
        refuse(request, toJava(Refusal(Cause::InvalidMessage, error.what())));
      } catch (const JavaError& error) {
        refuse(request, error);
      }
      return Outcome::Done;
    } else {
      throw FormatError("a client sent a command of type " + std::to_string(Request::typeId) + ", which is a broker's");
    }
  }

  // ---- Logging in

  void turnAway(Header header) {
    refuse(header, {securityException, "the user name or password is wrong"});
    end({"the login was refused"});
  }

  void admit(Header header, const std::string& id, const std::string& clientId) {
    auto& connections = directory().byOpenWireId;
    if (const auto found = connections.find(id); found != connections.end() && found->second != this) {
      Connection& earlier = *found->second;
      if (earlier.user() != user()) return refuse(header, {securityException, "the connection id is another user's"});
      earlier.close("the client has reconnected");
    }
    try {
      connect(clientId);
    } catch (const Refusal& refusal) {
      return refuse(header, toJava(refusal));
    }
    unregister();
    terms_.connectionId = id;
    connections[id] = this;
    answer(header);
  }

  void unregister() {
    auto& connections = directory().byOpenWireId;
    const auto found = connections.find(terms_.connectionId);
    if (found != connections.end() && found->second == this) connections.erase(found);
  }

  // ---- Sending

  Outcome serve(const ProducerInfo& info) {
    const bool isOrdinary = info.destination.kind == ROOST_QUEUE || info.destination.kind == ROOST_TOPIC;
    if (isOrdinary) client().checkSend(Destination(info.destination));
    if (info.windowSize > 0 || resends_) producerOf(info.producerId).hasWindow = info.windowSize > 0;
    return answer(info.header);
  }

  Producer& producerOf(const ProducerId& id) {
    const auto key = keyOf(id);
    if (const auto found = producers_.find(key.view()); found != producers_.end()) return found->second;
    checkCount(producers_.size(), "producers");
    Producer& producer = producers_[std::string(key.view())];
    producer.markName = terms_.connectionId + ':' + std::to_string(id.session) + ':' + std::to_string(id.value);
    if (reconnected_) producer.storedUpTo = client().lastSequence(producer.markName);
    return producer;
  }

  /// The ProducerAck that this send is owed, if any.
  std::string_view windowNotice(const openwire::Message& sent) {
    if (sent.header.responseRequired) return {};
    const auto found = producers_.find(keyOf(sent.producerId).view());
    if (found == producers_.end() || !found->second.hasWindow) return {};
    const std::size_t size = 1024 + sent.properties.size() + sent.content.value_or("").size();
    return frameOf(ProducerAck{.producerId = sent.producerId, .size = static_cast<std::int32_t>(size)});
  }

  Outcome serve(const openwire::Message& sent) {
    RemoteTransaction* transaction = transactionOf(sent.transactionId);
    if (sent.destination.kind == ROOST_NO_DESTINATION) required(sent.destination);
    roost_message message = terms_.converter.fromSend(sent);
    SendOptions options{.answered = sent.header.responseRequired, .notice = windowNotice(sent)};
    broker::ProducerMark mark;
    if (resends_ && sent.persistent && transaction == nullptr) {
      const Producer& producer = producerOf(sent.producerId);
      mark = {producer.markName, sent.messageId.producerSequence};
      if (producer.storedUpTo && mark.sequence <= *producer.storedUpTo) return confirmRepeat(sent, producer);
      if (now() >= producer.marksFrom) options.marks = {&mark, 1};
    }
    return send(message, transaction, options) == Outcome::Done ? answer(sent.header) : Outcome::Retry;
  }

  /// The first copy may not be synced yet. Storing its mark again gives a ticket that comes after it.
  Outcome confirmRepeat(const openwire::Message& sent, const Producer& producer) {
    const broker::ProducerMark mark{producer.markName, client().lastSequence(producer.markName).value_or(0)};
    const broker::CommitResult result = client().commit({.producerMarks = {&mark, 1}});
    if (result.status != broker::CommitResult::Status::Committed) return Outcome::Retry;
    noteChange(result.ticket);
    notify(windowNotice(sent));
    return answer(sent.header);
  }

  void refuse(const openwire::Message& sent, const JavaError& error) {
    notify(windowNotice(sent));
    // If this refusal is lost with the socket, a later mark would make the resend pass for a stored message.
    if (const auto found = producers_.find(keyOf(sent.producerId).view()); found != producers_.end()) {
      found->second.marksFrom = now() + 2 * Terms().maxInactivity;
    }
    const auto* id = std::get_if<LocalTransactionId>(&sent.transactionId);
    RemoteTransaction* transaction = id != nullptr ? findTransaction(keyOf(*id).view()) : nullptr;
    if (transaction == nullptr || sent.header.responseRequired) return refuse(sent.header, error);
    transaction->abandon(error.text);
  }

  void onLateRefusal(const Refusal& refusal) override { refuse(Header(), toJava(refusal)); }

  // ---- Consuming

  Outcome serve(const ConsumerInfo& info) {
    const auto key = keyOf(info.consumerId);
    if (const std::optional<Watcher> watcher = Watcher::of(required(info.destination), info.consumerId)) {
      checkCount(watchers_.size(), "consumers");
      watchers_.emplace(key.view(), *watcher);
      client().watchTemporaries();
    } else if (!consumers().contains(key.view())) {  // a reconnecting client may ask twice
      addConsumer(key.view(), std::make_shared<OpenWireConsumer>(*this, terms_, info));
    }
    return answer(info.header);
  }

  OpenWireConsumer* findConsumer(const ConsumerId& id) {
    const auto found = consumers().find(keyOf(id).view());
    return found == consumers().end() ? nullptr : static_cast<OpenWireConsumer*>(found->second.get());
  }

  Outcome serve(const MessageAck& ack) {
    const bool consumes = ack.type == MessageAck::Type::Standard || ack.type == MessageAck::Type::Individual;
    RemoteTransaction* transaction = consumes ? transactionOf(ack.transactionId) : nullptr;
    if (OpenWireConsumer* consumer = findConsumer(ack.consumerId)) {
      consumer->apply(ack, transaction);
    } else if (transaction != nullptr && !watchers_.contains(keyOf(ack.consumerId).view())) {
      transaction->abandon("it received messages through a consumer that is closed");
    }
    return answer(ack.header);
  }

  Outcome serve(const MessagePull& pull) {
    if (OpenWireConsumer* consumer = findConsumer(pull.consumerId)) consumer->pull(pull.timeoutMs);
    return answer(pull.header);
  }

  Outcome serve(const ConsumerControl& control) {
    if (OpenWireConsumer* consumer = findConsumer(control.consumerId)) consumer->setPrefetch(control.prefetch);
    return answer(control.header);
  }

  Outcome serve(const RemoveSubscriptionInfo& info) {
    noteChange(client().unsubscribe(info.clientId, info.subscriptionName));
    return answer(info.header);
  }

  Outcome serve(const RemoveInfo& info) {
    const bool known = info.lastDeliveredSequence >= RemoveInfo::noneDelivered;
    const auto removeConsumers = [&](std::string_view prefix) {
      eraseUnder(watchers_, prefix, [](const Watcher&) {});
      eraseUnder(consumers(), prefix, [&](const auto& consumer) {
        consumer->close(RemoteConsumer::Seen::Counted, known ? info.lastDeliveredSequence : Range().last);
      });
    };
    const auto removeProducers = [&](std::string_view prefix) { eraseUnder(producers_, prefix, [](Producer&) {}); };
    if (const auto* consumer = std::get_if<ConsumerId>(&info.objectId)) {
      removeConsumers(keyOf(*consumer).view());
    } else if (const auto* producer = std::get_if<ProducerId>(&info.objectId)) {
      removeProducers(keyOf(*producer).view());
    } else if (const auto* session = std::get_if<SessionId>(&info.objectId)) {
      removeConsumers(keyOf(*session).view());
      removeProducers(keyOf(*session).view());
    } else if (std::holds_alternative<ConnectionId>(info.objectId)) {
      removeConsumers({});
      removeProducers({});
      disconnect([this, header = info.header] { answer(header); });
      return Outcome::Done;
    }
    return answer(info.header);
  }

  Outcome serve(const SessionInfo& info) { return answer(info.header); }
  Outcome serve(const FlushCommand& command) { return answer(command.header); }
  Outcome serve(const ControlCommand& command) { return answer(command.header); }

  // ---- Temporary destinations

  Outcome serve(const DestinationInfo& info) {
    const Destination destination = required(info.destination);
    if (destination.isTemporary()) {
      info.remove ? client().deleteTemporary(destination) : client().createTemporary(destination);
    } else if (info.remove) {
      throw JavaError{jmsException,
                      "Roost removes a destination once it is empty and unused; empty it with roost purge"};
    }
    return answer(info.header);
  }

  void onTemporary(const Destination& destination, bool exists) override {
    const MessageId id{.producer = {directory().name}, .producerSequence = ++lastAdvisory_};
    for (const auto& [key, watcher] : watchers_) {
      if (watcher.watches(destination)) notify(frameOf(watcher.advisory(terms_.connectionId, id, destination, exists)));
    }
  }

  // ---- Transactions

  RemoteTransaction* transactionOf(const TransactionId& id) {
    if (std::holds_alternative<std::monostate>(id)) return nullptr;
    if (std::holds_alternative<XaTransactionId>(id)) throw noXa();
    RemoteTransaction* transaction = findTransaction(keyOf(std::get<LocalTransactionId>(id)).view());
    if (transaction == nullptr) throw JavaError{rolledBackException, "the transaction is not open"};
    return transaction;
  }

  Outcome serve(const TransactionInfo& info) {
    using enum TransactionInfo::Operation;
    const auto* id = std::get_if<LocalTransactionId>(&info.transactionId);
    if (info.operation == Recover) {
      if (info.header.responseRequired) reply(frameOf(DataArrayResponse{.correlationId = info.header.commandId}));
      return Outcome::Done;
    }
    if (id == nullptr) {
      // Nobody waits for the answer to a begin, and there is nothing to roll back or forget.
      if (info.operation != Begin && info.operation != Rollback && info.operation != Forget) throw noXa();
    } else if (info.operation == Begin) {
      beginTransaction(keyOf(*id).view());
    } else if (info.operation == Rollback) {
      endTransaction(keyOf(*id).view());
    } else if (info.operation == CommitOnePhase) {
      if (commitOrRollBack(*id) == Outcome::Retry) return Outcome::Retry;
    } else {
      throw noXa();
    }
    return answer(info.header);
  }

  Outcome commitOrRollBack(const LocalTransactionId& id) {
    RemoteTransaction& transaction = *transactionOf(id);
    JavaError error{rolledBackException, transaction.whyAbandoned()};
    try {
      if (error.text.empty() && commit(transaction, true) == Outcome::Retry) return Outcome::Retry;
    } catch (const Refusal& refusal) {
      error = toJava(refusal);
    }
    endTransaction(keyOf(id).view());
    if (!error.text.empty()) throw JavaError{error.className, "the transaction was rolled back: " + error.text};
    return Outcome::Done;
  }

  // ---- Answers

  int version() const { return terms_.version == 0 ? newestVersion : terms_.version; }

  /// Valid until the next call.
  std::string_view frameOf(const Command& command) {
    frame_.clear();
    encode(command, version(), frame_);
    return frame_;
  }

  Outcome answer(Header header) {
    if (header.responseRequired) reply(frameOf(Response{.correlationId = header.commandId}));
    return Outcome::Done;
  }

  std::string_view refusalFrame(Header header, const JavaError& error) {
    const std::string text = wire::repairUtf8(std::string_view(error.text).substr(0, maxErrorBytes));
    const Exception exception{error.className, text};
    if (!header.responseRequired) return frameOf(ConnectionError{.exception = exception});
    return frameOf(ExceptionResponse{.correlationId = header.commandId, .exception = exception});
  }

  void refuse(Header header, const JavaError& error) { reply(refusalFrame(header, error)); }
  void refuse(const auto& request, const JavaError& error) { refuse(request.header, error); }

  std::string errorFrame(std::string_view reason) override {
    return std::string(refusalFrame({}, {ioException, std::string(reason)}));
  }

  // A client that reconnects by itself need not trouble its application with an error.
  std::string farewellFrame(std::string_view reason) override { return resends_ ? "" : errorFrame(reason); }

  std::string heartbeatFrame() override { return std::string(frameOf(KeepAliveInfo())); }

  OpenWireTerms terms_;
  Decoder decoder_;
  std::string frame_;
  bool resends_ = false;
  bool reconnected_ = false;
  std::map<std::string, Producer, std::less<>> producers_;  // only those with something to remember
  std::map<std::string, Watcher, std::less<>> watchers_;
  std::int64_t lastAdvisory_ = 0;
};

}  // namespace

std::unique_ptr<Conversation> Protocols::openWire(Link& link, std::string_view peer) {
  return std::make_unique<OpenWireConversation>(*directory_, link, peer);
}

}  // namespace roost::protocols
