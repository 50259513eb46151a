// The thread that calls a session's listeners.
#include "client/session_state.hpp"

#include <algorithm>

namespace roost::client {

void SessionState::startListening() {
  if (!listening_.joinable()) listening_ = std::thread([self = shared_from_this()] { self->listen(); });
  link().wakeAll();
}

void SessionState::awaitListener(Lock& lock) {
  // Waits out one call only: the next may start at once, for another consumer.
  const std::uint64_t call = listenerCalls_;
  ++awaitingListener_;
  link().waitForThreads(lock, [&] {
    return listenerThread_ == std::thread::id() || listenerThread_ == std::this_thread::get_id() ||
           listenerCalls_ != call;
  });
  --awaitingListener_;
}

void SessionState::listen() {
  Lock lock = link().lock();
  while (!closed_ && !link().hasEnded()) {
    try {
      if (const std::shared_ptr<ConsumerState> consumer = awaitReadyConsumer(lock)) callListener(lock, *consumer);
    } catch (const Error& error) {
      if (!closed_ && !link().hasEnded()) link().report(error);  // the link reports its own end
    }
  }
}

std::shared_ptr<ConsumerState> SessionState::awaitReadyConsumer(Lock& lock) {
  std::shared_ptr<ConsumerState> ready;
  const auto findReady = [&] {
    for (std::size_t tried = 0; tried < consumers_.size() && !ready; ++tried) {
      const auto& consumer = consumers_[nextToServe_++ % consumers_.size()];
      if (consumer->listener() && !consumer->isStopped() && consumer->isReady()) ready = consumer;
    }
    return ready || closed_;
  };
  Instant deadline = never;
  for (const auto& consumer : consumers_) {
    if (consumer->pausedUntil() != never && consumer->pausedUntil() > Clock::now()) {
      deadline = std::min(deadline, consumer->pausedUntil());
    }
  }
  link().waitUntil(lock, deadline, findReady);
  return ready;
}

void SessionState::callListener(Lock& lock, ConsumerState& consumer) {
  if (consumer.hasFailed()) consumer.stop();  // so that its failure is reported once
  std::optional<ReceivedMessage> message = consumer.tryReceive();
  if (!message) return;
  std::shared_ptr<Consumer::Listener> listener = consumer.listener();
  std::optional<std::string> thrown;
  listenerThread_ = std::this_thread::get_id();
  lock.unlock();
  try {
    (*listener)(*message);
  } catch (const std::exception& error) {
    thrown = error.what();
  } catch (...) {
    thrown = "an exception of an unknown type";
  }
  listener.reset();  // what it captured may close things as it goes
  lock.lock();
  listenerThread_ = {};
  ++listenerCalls_;
  if (awaitingListener_ > 0) link().wakeAll();

  if (!thrown) {
    consumer.onProcessed();
  } else if (!closed_) {
    link().report(Error(Error::Cause::Refused, "a listener threw: " + *thrown));
    mode_ == SessionMode::Transacted ? rollback(lock, *thrown) : recover(*thrown);
  }
  removeStoppedConsumers(lock);
}

}  // namespace roost::client
