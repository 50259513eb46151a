#include "client/producer_state.hpp"

#include "client/session_state.hpp"
#include "wire/envelope.hpp"

namespace roost::client {

ProducerState::ProducerState(std::shared_ptr<SessionState> session, std::optional<Destination> destination,
                             const ProducerOptions& options)
    : session_(std::move(session)),
      link_(session_->link()),
      destination_(std::move(destination)),
      defaults_{options.persistent, options.priority, options.timeToLive},
      id_(link_.newId()) {
  emptyMessage().priority(options.priority).timeToLive(options.timeToLive);  // they throw if out of range
}

openwire::ProducerId ProducerState::producerId() const { return {link_.connectionId(), session_->id(), id_}; }

std::string ProducerState::messageId(std::int64_t ahead) const {
  if (sequence_ + ahead == 0) return {};
  std::string text;
  openwire::formatMessageId({.producer = producerId(), .producerSequence = sequence_ + ahead}, text);
  return text;
}

void ProducerState::announce() {
  link_.ask(openwire::ProducerInfo{.producerId = producerId(),
                                   .destination = destination_ ? destination_->raw() : roost_destination{}},
            announced_, OnLoss::Settle);
}

roost_message ProducerState::prepare(const OutgoingMessage& message, const Destination* destination) const {
  if (destination == nullptr && !destination_) throw std::logic_error("this producer needs a destination to send to");
  roost_message raw = message.raw(defaults_);
  raw.destination = (destination != nullptr ? *destination : *destination_).raw();
  wire::stamp(raw, wallTime());
  return raw;
}

roost_message ProducerState::prepareForward(const Message& message) const {
  roost_message raw = message.raw();
  if (destination_) raw.destination = destination_->raw();
  if (raw.destination.kind == ROOST_NO_DESTINATION) throw std::logic_error("the message has no destination");
  raw.user = {};  // only a broker can vouch for it
  wire::stamp(raw, wallTime());
  // ActiveMQ counts a delayed message's life from its timestamp, so a new delay or time to live needs a new one.
  const bool keepsTime = message.raw().timestamp_ms != 0 && raw.delay_ms == 0 && raw.time_to_live_ms == 0;
  if (keepsTime) raw.timestamp_ms = message.raw().timestamp_ms;
  return raw;
}

void ProducerState::send(Lock& lock, const roost_message& message, Wait wait) {
  if (!removed_) link_.awaitChannel(lock);
  if (removed_) throw Error(Error::Cause::Closed, "the producer is closed");
  pipelined_->throwFailure();
  link_.unanswered().throwFailure();

  openwire::Message command = converter_.toSend(message);
  // An id that is kept goes as text only: brokers tell a resend by producer and sequence.
  command.producerId = producerId();
  command.messageId = {detail::view(message.id), command.producerId, ++sequence_};

  const bool transacted = wait != Wait::ForReply && session_->mode() == SessionMode::Transacted;
  if (transacted) {
    if (session_->isTransactionLost()) return;  // commit() will say so
    command.transactionId = session_->transaction();
  }
  if (wait == Wait::IfPersistent && command.persistent && !transacted) return link_.call(lock, command, OnLoss::Resend);
  if (wait == Wait::Later || (wait == Wait::ForReply && command.persistent)) {
    link_.ask(command, pipelined_, transacted ? OnLoss::Settle : OnLoss::Resend);
  } else {
    link_.post(command);
    hasUnconfirmable_ = hasUnconfirmable_ || wait == Wait::IfPersistent;
  }
  if (wait != Wait::ForReply) link_.pace(lock, *pipelined_);
}

void ProducerState::flush(Lock& lock, Instant deadline) {
  link_.awaitAnswers(lock, *pipelined_, deadline);
  if (!std::exchange(hasUnconfirmable_, false)) return;
  link_.throwIfEnded();
  if (!link_.isConnected()) return;
  // The broker takes commands in order, so its answer to this one follows any complaint about the messages.
  const auto barrier = std::make_shared<Tally>();
  link_.ask(openwire::FlushCommand{}, barrier, OnLoss::Settle);
  link_.awaitAnswers(lock, *barrier, deadline);
  link_.unanswered().throwFailure();
}

void ProducerState::remove(Lock& lock) {
  if (std::exchange(removed_, true)) return;
  FirstFailure failure;
  failure.attempt([&] { flush(lock, after(link_.options().timeout)); });
  link_.detach(id_);
  link_.post(openwire::RemoveInfo{.objectId = producerId()});
  failure.rethrow();
}

}  // namespace roost::client
