#include "client/requestor.hpp"

namespace roost::client {

ReceivedMessage Requestor::request(Lock& lock, const Destination& destination, const OutgoingMessage& message,
                                   Duration timeout) {
  try {
    if (!producer_) producer_ = session_.addProducer(lock, std::nullopt, {});
    if (!replyQueue_) {
      replyQueue_ = std::make_unique<TemporaryState>(lock, session_.connection(), DestinationKind::TemporaryQueue);
      replies_ = session_.addConsumer(lock, {.destination = replyQueue_->destination(), .forReplies = true});
    }
    return exchange(lock, destination, message, timeout);
  } catch (...) {
    dropReplyQueue(lock);  // so that a late reply is not taken for the next one
    throw;
  }
}

ReceivedMessage Requestor::exchange(Lock& lock, const Destination& destination, const OutgoingMessage& message,
                                    Duration timeout) {
  Link& link = session_.link();
  const Instant deadline = after(timeout);
  const std::shared_ptr<ConsumerState> replies = replies_;  // another thread may close the session meanwhile
  const auto await = [&](auto isDone) {
    if (!link.waitUntil(lock, deadline, [&] { return replies->isStopped() || isDone(); })) {
      throw Error(Error::Cause::Timeout,
                  "no reply from " + destination.toString() + " within " + std::to_string(timeout.count()) + " ms");
    }
    session_.throwIfClosed();
  };
  await([&] { return link.isConnected(); });

  // Some responders copy the correlation id and others the message id; making them equal suits both.
  const std::string id = producer_->messageId(1);
  roost_message request = producer_->prepare(message, &destination);
  request.reply_to = replyQueue_->destination().raw();
  if (request.correlation_id.size == 0) request.correlation_id = detail::borrow(id);
  producer_->send(lock, request, ProducerState::Wait::ForReply);

  for (;;) {
    await([&] { return replies->isReady() || producer_->pipelined().failure || link.unanswered().failure; });
    producer_->pipelined().throwFailure();
    link.unanswered().throwFailure();
    std::optional<ReceivedMessage> reply = replies->tryReceive();
    if (!reply) continue;
    replies->onProcessed();
    const std::string_view answers = reply->correlationId();
    if (answers.empty() || answers == id || answers == detail::view(request.correlation_id)) return std::move(*reply);
  }
}

void Requestor::dropReplyQueue(Lock& lock) {
  const std::shared_ptr<ConsumerState> replies = std::move(replies_);
  const std::unique_ptr<TemporaryState> queue = std::move(replyQueue_);
  if (replies) FirstFailure().attempt([&] { session_.closeConsumer(lock, replies); });
  if (queue) queue->remove();
}

}  // namespace roost::client
