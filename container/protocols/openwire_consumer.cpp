#include "protocols/openwire_consumer.hpp"

#include "protocols/connection.hpp"
#include "protocols/openwire_errors.hpp"

namespace roost::protocols {
namespace {

using AckType = openwire::MessageAck::Type;

constexpr Duration longestPull = std::chrono::years(10);

broker::ConsumerOptions optionsOf(const openwire::ConsumerInfo& info) {
  return {.destination = Destination(info.destination),
          .selector = std::string(info.selector),
          .subscription = std::string(info.subscriptionName),
          .noLocal = info.noLocal,
          .exclusive = info.exclusive,
          .browser = info.browser,
          .priority = info.priority};
}

std::size_t hashOf(const openwire::MessageId& id) {
  std::size_t hash = std::hash<std::string_view>()(id.textView.empty() ? id.producer.connection : id.textView);
  for (const std::int64_t part : {id.producer.session, id.producer.value, id.producerSequence}) {
    hash = (hash ^ static_cast<std::size_t>(part)) * 0x9E37'79B9'7F4A'7C15;
  }
  return hash;
}

}  // namespace

OpenWireConsumer::OpenWireConsumer(Connection& connection, OpenWireTerms& terms, const openwire::ConsumerInfo& info)
    : RemoteConsumer(connection, optionsOf(info)),
      terms_(terms),
      session_(info.consumerId.session),
      number_(info.consumerId.value),
      destination_(info.destination) {
  setPrefetch(info.prefetch);
}

std::size_t OpenWireConsumer::write(const roost_message& message, bool firstInGroup, Serial serial,
                                    std::string& output) {
  openwire::MessageDispatch dispatch = terms_.converter.toDispatch(message);
  dispatch.consumerId = id();
  dispatch.message->messageId.brokerSequence = serial;
  dispatch.message->firstInGroup = firstInGroup;
  openwire::encode(dispatch, terms_.version, output);
  return hashOf(dispatch.message->messageId);
}

std::optional<Range> OpenWireConsumer::rangeOf(const openwire::MessageAck& ack) const {
  if (!ack.last) return std::nullopt;
  // A client that has reconnected names messages as its earlier connection delivered them.
  const auto serialOf = [this](const openwire::MessageId& id) {
    return issued(id.brokerSequence) ? id.brokerSequence : find(hashOf(id));
  };
  const std::optional<Serial> last = serialOf(*ack.last);
  if (!last) return std::nullopt;
  if (ack.type == AckType::Delivered) return Range{0, *last};
  if (ack.type == AckType::Individual || (ack.type != AckType::Standard && !ack.first)) return Range{*last, *last};
  const std::optional<Serial> first = ack.first ? serialOf(*ack.first) : 0;
  if (!first) return std::nullopt;
  const Range range{*first, *last};
  // They may have come in another order this time, with others between them that the application has not seen.
  const bool certain = issued(ack.last->brokerSequence) && (!ack.first || issued(ack.first->brokerSequence));
  return certain || std::cmp_equal(count(range), ack.count) ? std::optional(range) : std::nullopt;
}

void OpenWireConsumer::apply(const openwire::MessageAck& ack, RemoteTransaction* transaction) {
  const std::optional<Range> range = rangeOf(ack);
  if (isBrowser()) {
    if (range) acknowledge(*range);
    return;
  }
  const bool transacted = transaction != nullptr && (ack.type == AckType::Standard || ack.type == AckType::Individual);
  if (!range) {
    if (transacted) transaction->abandon("it received messages that this consumer no longer holds");
    return;
  }
  switch (ack.type) {
    case AckType::Standard:
    case AckType::Individual: return transacted ? transaction->acknowledge(*this, *range) : acknowledge(*range);
    case AckType::Delivered: return markTaken(range->last);
    case AckType::Poison:
      return reject(*range, ack.poisonCause.text.empty() ? "the client gave up on it" : ack.poisonCause.text);
    case AckType::Expired: return expire(*range);
    default: return;
  }
}

void OpenWireConsumer::pull(std::int64_t timeoutMs) {
  if (prefetch() > 0) return;
  pullDeadline_.reset();
  pullIsEnding_ = false;
  permitOne(true);
  if (isBrowser() || timeoutMs == 0) return;  // to a browser, an empty dispatch means the end
  if (timeoutMs < 0) return endPullWhenDrained();
  pullDeadline_ = connection().now() + std::min(Duration(timeoutMs), longestPull);
  connection().checkBy(*pullDeadline_);
}

void OpenWireConsumer::onDeadline(Instant now) {
  if (!pullDeadline_ || !isPermitted()) return;
  if (now < *pullDeadline_) return connection().checkBy(*pullDeadline_);
  pullDeadline_.reset();
  endPullWhenDrained();
}

void OpenWireConsumer::endPullWhenDrained() {
  pullIsEnding_ = true;
  consumer().reportDrained();
}

void OpenWireConsumer::onDrained() {
  if (!isBrowser() && !(pullIsEnding_ && isPermitted())) return;
  permitOne(false);
  openwire::encode(openwire::MessageDispatch{.consumerId = id(), .destination = destination_.raw()}, terms_.version,
                   connection().output());
}

void OpenWireConsumer::onClosed(std::string_view reason) {
  const openwire::Exception exception{limitException, reason};
  std::string& output = connection().output();
  openwire::encode(openwire::ConnectionError{.exception = exception}, terms_.version, output);
  openwire::encode(openwire::ConsumerControl{.destination = destination_.raw(), .close = true, .consumerId = id()},
                   terms_.version, output);
}

}  // namespace roost::protocols
