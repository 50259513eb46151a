// The server's side of STOMP 1.0 to 1.2. Any refusal is an ERROR frame and the end of the connection.
#include "protocols/connection.hpp"
#include "protocols/stomp_message.hpp"

namespace roost::protocols {
namespace {

using namespace stomp;
using namespace std::chrono_literals;

constexpr std::array<std::string_view, 3> versionNames{"1.0", "1.1", "1.2"};
constexpr Duration shortestHeartbeat = 1s;
constexpr std::size_t maxNameBytes = 1 << 10;  // of a subscription's or a transaction's id

enum class AckMode { Auto, Client, Individual };

AckMode ackModeOf(const Frame& frame) {
  const std::string_view mode = frame.find("ack").value_or("auto");
  if (mode == "auto") return AckMode::Auto;
  if (mode == "client") return AckMode::Client;
  if (mode == "client-individual") return AckMode::Individual;
  throw FormatError("ack must be auto, client or client-individual, not " + quote(mode));
}

std::string_view shortName(std::string_view name) {
  if (name.size() <= maxNameBytes) return name;
  throw FormatError("the id " + quote(name) + " is longer than " + std::to_string(maxNameBytes) + " bytes");
}

/// The Java client's defaults.
std::int64_t defaultPrefetch(const broker::ConsumerOptions& options) {
  return options.browser ? 500 : options.destination.isQueue() ? 1'000 : options.subscription.empty() ? 32'767 : 100;
}

class Subscription final : public RemoteConsumer {
 public:
  /// What the subscriptions of one connection share.
  struct Terms {
    Version version = Version::V10;
    Translator translator;
    std::vector<std::weak_ptr<Subscription>> toAcknowledge;  // those in auto mode with a message in the output
  };

  Subscription(Connection& connection, Terms& terms, const broker::ConsumerOptions& options, std::string_view id,
               AckMode mode)
      : RemoteConsumer(connection, options), terms_(terms), id_(id), mode_(mode) {}

  Range rangeThrough(Serial serial) const { return {mode_ == AckMode::Individual ? serial : 0, serial}; }
  bool acknowledgesItself() const { return mode_ == AckMode::Auto; }

  void acknowledgeWritten() {
    if (std::exchange(hasWritten_, false)) acknowledge({});
  }

 private:
  std::size_t write(const roost_message& message, bool /*firstInGroup*/, Serial serial, std::string& output) override {
    const std::size_t start = output.size();
    try {
      FrameWriter frame(output, terms_.version, "MESSAGE");
      frame.header("subscription", id_);
      if (terms_.version == Version::V12 && !acknowledgesItself()) {
        frame.header("ack", ackId_.assign(std::to_string(serial)).append("@").append(id_));
      }
      terms_.translator.writeMessage(message, frame);
    } catch (const FormatError&) {
      output.resize(start);
      throw;
    }
    if (acknowledgesItself() && !std::exchange(hasWritten_, true)) {
      terms_.toAcknowledge.push_back(std::static_pointer_cast<Subscription>(shared_from_this()));
    }
    return std::hash<std::string_view>()(detail::view(message.id));
  }

  void onDrained() override {
    FrameWriter frame(connection().output(), terms_.version, "MESSAGE");
    frame.header("subscription", id_).header("browser", "end").header("destination", "").header("message-id", "0");
    frame.finish();
  }

  void onClosed(std::string_view reason) override {
    connection().later([&owner = connection(), text = std::string(reason)] { owner.fail(text); });
  }

  Terms& terms_;
  const std::string id_;
  const AckMode mode_;
  std::string ackId_;
  bool hasWritten_ = false;
};

class StompConversation final : public Connection {
 public:
  StompConversation(Directory& directory, Link& link, std::string_view peer)
      : Connection(directory, link, "stomp " + std::string(peer)),
        terms_{.translator = Translator(directory.name + ':' + std::to_string(++directory.lastConnection),
                                        [this](const Destination& made) { client().createTemporary(made); })} {}

 private:
  std::size_t measure(std::string_view input) override {
    if (!isConnected()) return reader_.measure(input, maxGreetingBytes, maxGreetingBytes);
    const broker::Limits& limits = directory().broker.limits();
    return reader_.measure(input, std::max(limits.headerBytes, maxGreetingBytes), limits.messageBytes);
  }

  Outcome handle(std::string_view bytes) override {
    const Frame& frame = reader_.parse(bytes, terms_.version);
    if (frame.command.empty()) return Outcome::Done;
    receipt_ = frame.find("receipt");
    try {
      const Outcome outcome = isConnected() ? serve(frame) : greet(frame, bytes);
      if (outcome == Outcome::Done && receipt_) reply(receiptFrame(*receipt_));
      receipt_.reset();
      return outcome;
    } catch (const broker::Refusal& refusal) {
      throw FormatError(refusal.what());
    }
  }

  Outcome serve(const Frame& frame) {
    const std::string_view command = frame.command;
    if (command == "SEND") {
      roost_message message = terms_.translator.readSend(frame, directory().broker.now());
      return send(message, transactionOf(frame), {.answered = receipt_.has_value()});
    }
    if (command == "COMMIT") return commitTransaction(frame);
    if (command == "ACK" || command == "NACK") {
      acknowledge(frame);
    } else if (command == "BEGIN") {
      const std::string_view name = shortName(frame.require("transaction"));
      if (findTransaction(name) != nullptr) throw FormatError("the transaction " + quote(name) + " is already open");
      beginTransaction(name);
    } else if (command == "ABORT") {
      transactionOf(frame);
      endTransaction(frame.require("transaction"));
    } else if (command == "SUBSCRIBE") {
      subscribe(frame);
    } else if (command == "UNSUBSCRIBE") {
      unsubscribe(frame);
    } else if (command == "DISCONNECT") {
      sayGoodbye();
    } else {
      throw FormatError(quote(command) + " is not a command that a connected STOMP client sends");
    }
    return Outcome::Done;
  }

  // ---- Connecting

  Outcome greet(const Frame& first, std::string_view bytes) {
    if (first.command != "CONNECT" && first.command != "STOMP") {
      throw FormatError("expected a STOMP CONNECT frame, not " + quote(first.command));
    }
    receipt_.reset();
    terms_.version = negotiate(first.find("accept-version").value_or("1.0"));
    const Frame& frame = reader_.parse(bytes, terms_.version);
    std::string_view heartbeats = terms_.version == Version::V10 ? "0,0" : frame.find("heart-beat").value_or("0,0");
    const auto takeInterval = [&] {
      const Duration asked(parseNumber("each half of heart-beat", takeUntil(heartbeats, ','), 0, INT32_MAX));
      return asked > 0s ? std::max(asked, shortestHeartbeat) : asked;
    };
    const Duration incoming = takeInterval();
    const Duration outgoing = takeInterval();
    clientId_ = frame.get("client-id");
    logIn({std::string(frame.get("login")), std::string(frame.get("passcode"))},
          [=, this](bool good) { good ? admit(incoming, outgoing) : fail("the user name or password is wrong"); });
    return Outcome::Done;
  }

  static Version negotiate(std::string_view offered) {
    std::optional<Version> best;
    for (std::string_view rest = offered; !rest.empty();) {
      const auto* known = std::ranges::find(versionNames, trim(takeUntil(rest, ',')));
      if (known != versionNames.end()) best = std::max(best, std::optional(Version(known - versionNames.begin())));
    }
    if (!best) throw FormatError("Roost speaks STOMP 1.0, 1.1 and 1.2, not " + quote(offered));
    return *best;
  }

  void admit(Duration incoming, Duration outgoing) {
    try {
      connect(clientId_);
    } catch (const broker::Refusal& refusal) {
      return fail(refusal.what());
    }
    std::string bytes;
    FrameWriter frame(bytes, Version::V10, "CONNECTED");  // this frame has no escapes in any version
    frame.header("version", versionNames[std::size_t(terms_.version)]).header("server", "Roost");
    frame.header("session", terms_.translator.connectionId());
    frame.header("heart-beat", std::to_string(outgoing.count()) + ',' + std::to_string(incoming.count())).finish();
    reply(bytes);
    keepAlive(outgoing * 3 / 4, incoming * 2);
  }

  void sayGoodbye() {
    onOutputTaken();
    disconnect([this, receipt = std::optional<std::string>(std::exchange(receipt_, {}))] {
      if (receipt) reply(receiptFrame(*receipt));
      end({"the client said goodbye", true});
    });
  }

  // ---- Subscriptions

  /// In version 1.0, the destination stands in for a missing id.
  std::string_view subscriptionId(const Frame& frame) const {
    return shortName(frame.require(terms_.version == Version::V10 && !frame.find("id") ? "destination" : "id"));
  }

  void subscribe(const Frame& frame) {
    const std::string_view id = subscriptionId(frame);
    if (consumers().contains(id)) throw FormatError("the subscription id " + quote(id) + " is in use");
    const broker::ConsumerOptions options{
        .destination = terms_.translator.readDestination(frame.require("destination")),
        .selector = std::string(frame.get("selector")),
        .stringsConvert = true,
        .subscription = std::string(frame.get("activemq.subscriptionName")),
        .noLocal = frame.flag("activemq.noLocal").value_or(false),
        .exclusive = frame.flag("activemq.exclusive").value_or(false),
        .browser = frame.flag("browser").value_or(false),
        .priority = static_cast<int>(frame.number("activemq.priority", INT8_MIN, INT8_MAX).value_or(0))};
    if (!options.subscription.empty() && clientId_.empty()) {
      throw FormatError("a durable subscription needs a client-id header in CONNECT");
    }
    const std::int64_t prefetch =
        frame.number("activemq.prefetchSize", 1, INT32_MAX).value_or(defaultPrefetch(options));
    const auto subscription = std::make_shared<Subscription>(*this, terms_, options, id, ackModeOf(frame));
    addConsumer(id, subscription);
    // Its receipt comes before its first message.
    afterReplies([added = subscription.get(), prefetch] { added->setPrefetch(prefetch); });
  }

  void unsubscribe(const Frame& frame) {
    const std::string_view durable = frame.get("activemq.subscriptionName");
    const auto found = consumers().find(durable.empty() ? subscriptionId(frame) : frame.get("id"));
    if (found != consumers().end()) {
      onOutputTaken();
      found->second->close(RemoteConsumer::Seen::Counted);
      consumers().erase(found);
    } else if (durable.empty()) {
      throw FormatError("there is no subscription " + quote(subscriptionId(frame)));
    }
    if (!durable.empty()) noteChange(client().unsubscribe(clientId_.empty() ? durable : clientId_, durable));
  }

  void onOutputTaken() override {
    for (const auto& written : terms_.toAcknowledge) {
      if (const auto subscription = written.lock()) subscription->acknowledgeWritten();
    }
    terms_.toAcknowledge.clear();
  }

  /// `id` is the `ack` header of a MESSAGE, or its message id.
  std::pair<Subscription*, Serial> findDelivery(std::string_view id, std::optional<std::string_view> within) {
    const auto named = [this](std::string_view name) {
      const auto found = consumers().find(name);
      return found == consumers().end() ? nullptr : static_cast<Subscription*>(found->second.get());
    };
    Serial serial = 0;
    if (const char* end = std::from_chars(id.begin(), id.end(), serial).ptr; end != id.end() && *end == '@') {
      Subscription* subscription = named({end + 1, id.end()});
      if (subscription != nullptr && subscription->issued(serial)) return {subscription, serial};
    }
    const std::size_t hash = std::hash<std::string_view>()(id);
    const auto [first, last] =
        within ? consumers().equal_range(*within) : std::pair(consumers().begin(), consumers().end());
    for (auto at = first; at != last; ++at) {
      auto* subscription = static_cast<Subscription*>(at->second.get());
      if (subscription->acknowledgesItself()) continue;
      if (const std::optional<Serial> found = subscription->find(hash)) return {subscription, *found};
    }
    throw FormatError("no message " + quote(id) + " is waiting to be acknowledged; subscribe with an ack header");
  }

  void acknowledge(const Frame& frame) {
    const bool byId = frame.find("id") || (terms_.version == Version::V12 && !frame.find("message-id"));
    const auto [subscription, serial] =
        findDelivery(frame.require(byId ? "id" : "message-id"), frame.find("subscription"));
    const Range range = subscription->rangeThrough(serial);
    RemoteTransaction* transaction = transactionOf(frame);
    if (transaction == nullptr || subscription->isBrowser()) {
      frame.command == "ACK" ? subscription->acknowledge(range) : subscription->fail(range, refusedByClient);
    } else {
      frame.command == "ACK" ? transaction->acknowledge(*subscription, range) : transaction->fail(*subscription, range);
    }
  }

  // ---- Transactions

  RemoteTransaction* transactionOf(const Frame& frame) {
    const std::optional<std::string_view> name = frame.find("transaction");
    if (!name) return nullptr;
    RemoteTransaction* transaction = findTransaction(*name);
    if (transaction == nullptr) throw FormatError("the transaction " + quote(*name) + " is not open");
    if (!transaction->whyAbandoned().empty() && frame.command != "ABORT") {
      throw FormatError("the transaction " + quote(*name) + " was rolled back: " + transaction->whyAbandoned());
    }
    return transaction;
  }

  Outcome commitTransaction(const Frame& frame) {
    const std::string_view name = frame.require("transaction");
    const Outcome outcome = commit(*transactionOf(frame), receipt_.has_value());
    if (outcome == Outcome::Done) endTransaction(name);
    return outcome;
  }

  // ---- Answers

  /// Valid until the next call.
  std::string_view receiptFrame(std::string_view receipt) {
    frame_.clear();
    FrameWriter(frame_, terms_.version, "RECEIPT").header("receipt-id", receipt).finish();
    return frame_;
  }

  std::string errorFrame(std::string_view reason) override {
    std::string bytes;
    FrameWriter frame(bytes, terms_.version, "ERROR");
    frame.header("message", reason).headerIfSet("receipt-id", std::exchange(receipt_, {}).value_or(""));
    if (!isConnected()) frame.header("version", "1.0,1.1,1.2");
    frame.header("content-type", "text/plain").header("content-length", static_cast<std::int64_t>(reason.size()));
    frame.finish(reason);
    return bytes;
  }

  std::string heartbeatFrame() override { return "\n"; }
  void onLateRefusal(const broker::Refusal& refusal) override { fail(refusal.what()); }

  Subscription::Terms terms_;
  FrameReader reader_;
  std::string clientId_;
  std::optional<std::string_view> receipt_;  // of the frame being handled
  std::string frame_;
};

}  // namespace

std::unique_ptr<Conversation> Protocols::stomp(Link& link, std::string_view peer) {
  return std::make_unique<StompConversation>(*directory_, link, peer);
}

}  // namespace roost::protocols
