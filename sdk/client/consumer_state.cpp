#include "client/consumer_state.hpp"

#include "client/session_state.hpp"

namespace roost::client {
namespace {

using AckType = Inbox::Ack::Type;

int prefetchFor(const ConsumerSpec& spec) {
  const int prefetch = spec.options.prefetch.value_or(spec.destination.isTopic() || spec.browser ? 10'000 : 1'000);
  if (prefetch < 0) throw std::invalid_argument("a prefetch cannot be negative");
  return prefetch;
}

bool hasExpired(const roost_message& message) {
  return message.expiration_ms != 0 && Timestamp(Duration(message.expiration_ms)) < wallTime();
}

}  // namespace

ConsumerState::ConsumerState(std::shared_ptr<SessionState> session, ConsumerSpec spec)
    : session_(std::move(session)),
      link_(session_->link()),
      spec_(std::move(spec)),
      id_(link_.newId()),
      prefetch_(prefetchFor(spec_)),
      batchSize_(std::max(std::size_t(prefetch_) / 2, std::size_t(1))) {}

openwire::ConsumerId ConsumerState::consumerId() const { return {link_.connectionId(), session_->id(), id_}; }

bool ConsumerState::isAutomatic() const {
  return spec_.browser || spec_.forReplies || session_->mode() == SessionMode::AutoAcknowledge ||
         session_->mode() == SessionMode::DupsOkAcknowledge;
}

// ---- What the link tells it

void ConsumerState::announce() {
  if (announced_->failure) return;
  link_.ask(openwire::ConsumerInfo{.consumerId = consumerId(),
                                   .browser = spec_.browser,
                                   .destination = spec_.destination.raw(),
                                   .prefetch = prefetch_,
                                   .selector = spec_.options.selector,
                                   .subscriptionName = spec_.subscription,
                                   .noLocal = spec_.options.noLocal,
                                   .exclusive = spec_.options.exclusive},
            announced_, OnLoss::Settle);
}

void ConsumerState::onLost() {
  if (!isAutomatic() && hasReceived()) session_->onReceivedLost();
  if (spec_.browser) {
    if (browsed_) return;
    announced_->failure = Error(Error::Cause::Disconnected, "the connection was lost while browsing");
  }
  inbox_.clear();
  pulling_ = false;
}

void ConsumerState::onDispatch(const openwire::MessageDispatch& dispatch) {
  pulling_ = false;
  if (!dispatch.message) {
    browsed_ = spec_.browser;
    if (browsed_) link_.detach(id_);  // a new channel must not start it again
    return;
  }
  const openwire::Message& sent = *dispatch.message;
  try {
    inbox_.add(Delivery::copyOf(converter_.fromDispatch(dispatch), sent.messageId));
  } catch (const FormatError& error) {
    const roost_message reason{.destination = sent.destination, .body = detail::borrow(error.what())};
    auto delivery = Delivery::copyOf(reason, sent.messageId);
    delivery->unreadable = true;
    inbox_.add(std::move(delivery));
  }
}

void ConsumerState::onClosedByBroker() {
  announced_->failure =
      Error(Error::Cause::Refused, "the broker closed the consumer of " + spec_.destination.toString());
  inbox_.clear();
}

void ConsumerState::beforeWriting() {
  holdsBack_ = false;
  acknowledgeConsumed();
}

// ---- Receiving

bool ConsumerState::isReady() const {
  if (announced_->failure) return true;
  if (!inbox_.hasWaiting() || (pausedUntil_ != never && Clock::now() < pausedUntil_)) return false;
  return spec_.forReplies || session_->isDelivering();
}

std::optional<ReceivedMessage> ConsumerState::tryReceive() {
  if (announced_->failure) throw Error(*announced_->failure);
  if (pausedUntil_ != never && Clock::now() >= pausedUntil_) pausedUntil_ = never;
  while (!stopped_ && isReady()) {
    const std::size_t index = inbox_.received();
    const Delivery& next = inbox_.at(index);
    if (next.unreadable) {
      const std::string reason = "a message in " + spec_.destination.toString() +
                                 " cannot be read: " + std::string(detail::view(next.message.body));
      discard(spec_.browser ? AckType::Individual : AckType::Poison, index, reason);
      throw Error(Error::Cause::InvalidMessage, reason);
    }
    if (!spec_.browser && hasExpired(next.message)) {
      discard(AckType::Expired, index);
      continue;
    }
    ReceivedMessage message({inbox_.receive(), &next.message});
    if (!isAutomatic() && prefetch_ > 0 && inbox_.unannounced() >= batchSize_) {
      post(inbox_.announceReceived());
      link_.write();
    }
    return message;
  }
  return std::nullopt;
}

std::optional<ReceivedMessage> ConsumerState::receive(Lock& lock, Duration timeout) {
  if (listener_) throw std::logic_error("a consumer with a listener cannot receive");
  std::optional<ReceivedMessage> message = tryReceive();
  const Instant deadline = message ? never : after(timeout);
  for (bool late = false; !message && !stopped_ && !(browsed_ && !inbox_.hasWaiting()) && !late;) {
    const bool pulls = prefetch_ == 0 && !inbox_.hasWaiting() && link_.isConnected();
    if (pulls) pull(deadline);
    const bool wasConnected = link_.isConnected();
    // The broker ends a pull, so that no message is left waiting here for a receive that may never come.
    link_.waitUntil(lock, pulls ? never : std::min(deadline, pausedUntil_), [&] {
      return stopped_ || isReady() || (browsed_ && !inbox_.hasWaiting()) || (pulls && !pulling_) ||
             (prefetch_ == 0 && !wasConnected && link_.isConnected());
    });
    message = tryReceive();
    late = !message && deadline != never && Clock::now() >= deadline;
    if (late) link_.throwIfEnded();
  }
  if (message) onProcessed();
  return message;
}

void ConsumerState::pull(Instant deadline) {
  constexpr std::int64_t forEver = 0;
  constexpr std::int64_t notAtAll = -1;
  const std::int64_t leftMs = std::chrono::ceil<Duration>(deadline - Clock::now()).count();
  const std::int64_t timeoutMs = leftMs > 0 ? leftMs : notAtAll;
  acknowledgeConsumed();
  if (inbox_.unannounced() > 0) post(inbox_.announceReceived());
  link_.post(openwire::MessagePull{.consumerId = consumerId(),
                                   .destination = spec_.destination.raw(),
                                   .timeoutMs = deadline == never ? forEver : timeoutMs});
  pulling_ = true;
}

void ConsumerState::setListener(std::shared_ptr<Consumer::Listener>& swapped) {
  if (swapped && stopped_) throw Error(Error::Cause::Closed, "the consumer is closed");
  if (swapped && prefetch_ == 0) throw std::logic_error("a listener needs a prefetch of 1 or more");
  listener_.swap(swapped);
}

// ---- Acknowledging

void ConsumerState::post(Inbox::Ack ack) {
  ack.consumerId = consumerId();
  link_.post(ack);
}

// Closing waits for the answers, so that what a program acknowledged is on disk when it ends.
void ConsumerState::confirm(Inbox::Ack ack) {
  ack.consumerId = consumerId();
  link_.ask(ack, acknowledgements_, OnLoss::Settle);
}

void ConsumerState::discard(AckType type, std::size_t index, std::string_view reason) {
  Inbox::Ack ack = inbox_.ackOf(type, index, 1);
  if (type == AckType::Poison) ack.poisonCause = {"java.lang.Throwable", reason};
  post(ack);
  inbox_.remove(index, 1);
}

void ConsumerState::onProcessed() {
  if (!isAutomatic()) return;
  inbox_.consumeReceived();
  if (!std::exchange(holdsBack_, true)) link_.callBeforeWriting(id_);
  if (inbox_.consumed() >= batchSize_) link_.write();
}

void ConsumerState::acknowledgeConsumed() {
  if (inbox_.consumed() == 0) return;
  post(inbox_.ackOf(AckType::Standard, 0, inbox_.consumed()));
  inbox_.remove(0, inbox_.consumed());
}

void ConsumerState::acknowledgeReceived() {
  if (isAutomatic() || !hasReceived() || !link_.isConnected()) return;
  confirm(inbox_.ackOf(AckType::Standard, 0, inbox_.received()));
  forgetReceived();
}

void ConsumerState::acknowledge(const Message& message) {
  if (session_->mode() != SessionMode::IndividualAcknowledge) {
    throw std::logic_error("acknowledging one message needs SessionMode::IndividualAcknowledge");
  }
  if (stopped_) throw Error(Error::Cause::Closed, "the consumer is closed");
  link_.throwIfEnded();
  const std::size_t count = inbox_.received();
  // From both ends, where programs mostly acknowledge.
  for (std::size_t step = 0; step < count; ++step) {
    const std::size_t index = step % 2 == 0 ? step / 2 : count - 1 - step / 2;
    if (&inbox_.at(index).message != &message.raw()) continue;
    // ActiveMQ narrows a widened window with each acknowledgement, whether or not that message had widened it.
    if (inbox_.hasAnnounced() && inbox_.unannounced() > 0) post(inbox_.announceReceived());
    confirm(inbox_.ackOf(AckType::Individual, index, 1));
    inbox_.remove(index, 1);
    return;
  }
}

void ConsumerState::acknowledgeIn(const openwire::TransactionId& transaction) {
  if (!hasReceived()) return;
  Inbox::Ack ack = inbox_.ackOf(AckType::Standard, 0, inbox_.received());
  ack.transactionId = transaction;
  post(ack);
}

void ConsumerState::replay(std::string_view reason) {
  if (!hasReceived()) return;
  acknowledgeConsumed();
  const ConnectionOptions& options = link_.options();
  for (std::size_t index = 0; options.attempts > 0 && index < inbox_.received();) {
    const std::uint32_t attempts = inbox_.at(index).message.delivery_count;
    if (std::cmp_less(attempts, options.attempts)) {
      ++index;
    } else {
      discard(AckType::Poison, index, "after " + std::to_string(attempts) + " attempts: " + std::string(reason));
    }
  }
  if (hasReceived()) pausedUntil_ = after(options.retryDelay);
  inbox_.replay();
}

// ---- Closing

void ConsumerState::stop() {
  stopped_ = true;
  link_.wakeAll();
}

void ConsumerState::remove(Lock& lock) {
  if (std::exchange(removed_, true)) return;
  if (link_.isConnected() && inbox_.consumed() > 0 && !spec_.browser) {
    confirm(inbox_.ackOf(AckType::Standard, 0, inbox_.consumed()));
  }
  openwire::RemoveInfo removal{.objectId = consumerId(), .lastDeliveredSequence = inbox_.lastReceivedSequence()};
  inbox_.clear();
  link_.detach(id_);
  link_.callToRemove(lock, removal);
  link_.awaitAnswers(lock, *acknowledgements_, after(link_.options().timeout));
}

}  // namespace roost::client
