#include "client/link.hpp"

#include <poll.h>
#include <sys/socket.h>

namespace roost::client {
namespace {

constexpr std::size_t batchBytes = 64 << 10;
constexpr std::size_t maxKeptBytes = 64 << 20;
constexpr std::uint64_t maxUnconfirmed = 32 << 10;
constexpr std::size_t maxReports = 1000;

// A message that follows a longer silence is written at once; one in a burst waits for its batch.
constexpr auto burstGap = std::chrono::microseconds(200);

template <class... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};
template <class... Visitors>
Overloaded(Visitors...) -> Overloaded<Visitors...>;

}  // namespace

void Link::throwIfEnded() const {
  if (ended_) throw Error(*ended_);
}

void Link::stopReconnecting() {
  reconnects_ = false;
  if (!channel_) end(Error(Error::Cause::Closed, "the connection was closed while reconnecting"));
}

void Link::attach(Lock& lock, std::int64_t id, Resource& resource, Tally& announced) {
  awaitChannel(lock);
  resources_.emplace(id, &resource);
  try {
    resource.announce();
    awaitAnswers(lock, announced);
  } catch (...) {
    detach(id);
    throw;
  }
}

void Link::callBeforeWriting(std::int64_t id) {
  holdingBack_.push_back(id);
  alertKeeper();
}

void Link::pace(Lock& lock, const Tally& tally) {
  if (channel_->unwritten() >= batchBytes) {
    write();
    readAside();  // a refusal should stop the sender soon
  } else if (Clock::now() - lastWritten_ > burstGap) {
    write();
  }
  const auto hasRoom = [&] {
    return (!channel_ || channel_->unwritten() < batchBytes) && tally.outstanding() < maxUnconfirmed &&
           answers_.keptBytes() < maxKeptBytes;
  };
  waitUntil(lock, never, hasRoom);
}

void Link::awaitAnswers(Lock& lock, Tally& tally, Instant deadline) {
  if (!waitUntil(lock, deadline, [&] { return tally.outstanding() == 0; })) {
    throw Error(Error::Cause::Timeout, "the broker did not answer in time");
  }
  tally.throwFailure();
}

void Link::wakeAll() {
  changed_.notify_all();
  if (polling_) poller_.interrupt();
}

// Waits for one thing to happen: as the thread that reads, or if there is one already, behind it.
void Link::step(Lock& lock, Instant deadline) {
  if (channel_) {
    const bool wasFull = channel_->unwritten() >= batchBytes;
    write();
    // Either may be what the caller waits for.
    if (!channel_ || (wasFull && channel_->unwritten() < batchBytes)) return;
  }
  if (polling_ || !channel_) {
    deadline == never ? changed_.wait(lock) : void(changed_.wait_until(lock, deadline));
    return;
  }
  Waiter::Result result = Waiter::Result::Ready;
  if (!channel_->mayHaveMore()) {
    const std::shared_ptr<Channel> polled = channel_;  // keeps the descriptor from being reused
    polling_ = true;
    pollingForRoom_ = polled->unwritten() > 0;
    const short events = pollingForRoom_ ? POLLIN | POLLOUT : POLLIN;
    lock.unlock();
    result = poller_.wait(polled->descriptor(), events, deadline);
    lock.lock();
    polling_ = false;
  }
  if (result == Waiter::Result::Ready) read();
  changed_.notify_all();
}

void Link::write() {
  for (const std::int64_t id : holdingBack_) {
    if (const auto found = resources_.find(id); found != resources_.end()) found->second->beforeWriting();
  }
  holdingBack_.clear();
  if (!channel_ || channel_->unwritten() == 0) return;
  const bool heldSendersBack = channel_->unwritten() >= batchBytes;
  try {
    channel_->write();
    lastWritten_ = Clock::now();
  } catch (const Error& error) {
    // The broker may have said why before it hung up, and confirmed messages before that.
    for (Instant heard; channel_ && heard != lastHeard_; read()) heard = lastHeard_;
    if (channel_) lose(error.what());
    return;
  }
  if (heldSendersBack && channel_->unwritten() < batchBytes) {
    wakeAll();
  } else if (polling_ && !pollingForRoom_ && channel_->unwritten() > 0) {
    poller_.interrupt();
  }
}

// While a thread polls, input is left to it, or it would sleep through what it waits for.
void Link::readAside() {
  if (polling_) return;
  read();
  changed_.notify_all();
}

void Link::read() {
  if (!channel_) return;
  try {
    const bool heard = channel_->read();
    lastListened_ = Clock::now();
    if (!heard) return;
    lastHeard_ = lastListened_;
    while (const openwire::Command* const command = channel_->next()) handle(*command);
  } catch (const std::exception& error) {
    lose(error.what());
  }
}

void Link::handle(const openwire::Command& command) {
  using namespace openwire;
  const auto withResource = [this](std::int64_t id, auto action) {
    if (const auto found = resources_.find(id); found != resources_.end()) action(*found->second);
  };
  std::visit(Overloaded{
                 [&](const MessageDispatch& dispatch) {
                   withResource(dispatch.consumerId.value, [&](Resource& consumer) { consumer.onDispatch(dispatch); });
                 },
                 [&](const ExceptionResponse& response) {
                   const Error refusal = toError(response.exception);
                   answers_.settle(response.correlationId, &refusal);
                 },
                 [&](const ConnectionError& error) {
                   const Error refusal = toError(error.exception);
                   lastComplaint_ = refusal.what();
                   if (!errorListener_ && !unanswered_.failure) unanswered_.failure = refusal;
                   report(refusal);
                 },
                 [&](const ConsumerControl& control) {
                   if (!control.close) return;
                   withResource(control.consumerId.value, [](Resource& consumer) { consumer.onClosedByBroker(); });
                 },
                 [&](const KeepAliveInfo& probe) {
                   if (probe.header.responseRequired) post(KeepAliveInfo{});
                 },
                 [&](const Response& response) { answers_.settle(response.correlationId, nullptr); },
                 [](const auto&) {},
             },
             command);
  if (!std::holds_alternative<ConnectionError>(command)) lastComplaint_.clear();
}

void Link::lose(const std::string& reason) {
  const Error loss(Error::Cause::Disconnected, "lost the connection to " + dialer_.address() + ": " +
                                                   (lastComplaint_.empty() ? reason : lastComplaint_));
  if (!std::exchange(lastComplaint_, {}).empty()) unanswered_.failure.reset();
  ::shutdown(channel_->descriptor(), SHUT_RDWR);
  channel_.reset();
  answers_.onLost(reconnects_);
  for (const auto& [id, resource] : resources_) resource->onLost();
  if (!reconnects_) return end(loss);
  keeperAlarm_.notify_one();
  wakeAll();
}

void Link::end(const Error& error) {
  if (ended_) return;
  ended_ = error;
  channel_.reset();
  if (error.cause() != Error::Cause::Closed) report(error);
  wakeAll();
}

void Link::report(const Error& error) {
  if (!errorListener_ || reports_.size() >= maxReports) return;
  reports_.push_back(error);
  keeperAlarm_.notify_one();
}

}  // namespace roost::client
