// What a connection asks of the broker: its login, sends, consumers and transactions.
#include "posix/huge_pages.hpp"
#include "protocols/connection.hpp"
#include "wire/envelope.hpp"

namespace roost::protocols {
namespace {

using broker::Refusal;
using Status = broker::CommitResult::Status;

constexpr std::size_t maxCount = 100'000;  // of consumers, of producers, of transactions

}  // namespace

void Connection::logIn(Credentials credentials, std::function<void(bool)> done) {
  login_ = std::make_shared<Link::LoginCallback>([this, done = std::move(done)](std::optional<Identity> identity) {
    login_.reset();
    if (identity) {
      user_ = std::move(identity->user);
      rights_ = std::move(identity->rights);
    }
    done(identity.has_value());
    lastInput_ = now();
    schedule();
  });
  link_.login(std::move(credentials), [login = std::weak_ptr(login_)](std::optional<Identity> identity) {
    if (const auto pending = login.lock()) (*pending)(std::move(identity));
  });
}

void Connection::connect(std::string clientId) {
  client_ = directory_.broker.connect(
      {.name = name_, .user = user_, .rights = rights_, .clientId = std::move(clientId)}, *this);
}

Connection::Outcome Connection::send(roost_message& message, RemoteTransaction* transaction,
                                     const SendOptions& options) {
  message.user = detail::borrow(user_);
  if (transaction != nullptr) {
    transaction->send(wire::makeEnvelope(message));
  } else {
    envelope_.clear();
    if (message.body.size >= posix::hugeBlockBytes) posix::prepareToGrow(envelope_, wire::envelopeSize(message));
    wire::appendEnvelope(message, envelope_);
    const std::string_view envelope = envelope_;
    const std::string* whyHeld = held_.reasonFor(message.destination);
    broker::CommitResult result = whyHeld != nullptr
                                      ? broker::CommitResult{.status = Status::Full, .reason = *whyHeld}
                                      : client_->commit({.sends = {&envelope, 1}, .producerMarks = options.marks});
    if (result.status == Status::Busy) return Outcome::Retry;
    if (result.status == Status::Full) {
      if (options.answered) throw Refusal(Refusal::Cause::Limit, result.reason);
      held_.hold(message.destination, std::move(result.reason), {envelope_, std::string(options.notice)});
      checkBy(now() + heldRetryInterval);
      return Outcome::Done;
    }
    noteChange(result.ticket);
  }
  if (!options.notice.empty()) notify(options.notice);
  return Outcome::Done;
}

void Connection::onRoom() {
  hasRoom_ = true;
  schedule();
}

void Connection::retryHeld() {
  std::vector<Refusal> refusals;
  held_.retry([&](const HeldSends::Send& send) {
    try {
      const broker::CommitResult result = client_->send(send.envelope);
      if (result.status != Status::Committed) return false;
      noteChange(result.ticket);
    } catch (const Refusal& refusal) {
      refusals.push_back(refusal);
    }
    notify(send.notice);
    lastProgress_ = now();
    return true;
  });
  for (const Refusal& refusal : refusals) onLateRefusal(refusal);
}

void Connection::checkCount(std::size_t count, std::string_view what) {
  if (count < maxCount) return;
  throw Refusal(Refusal::Cause::Limit,
                "a connection may have " + std::to_string(maxCount) + " " + std::string(what) + " open; close some");
}

void Connection::addConsumer(std::string_view key, std::shared_ptr<RemoteConsumer> consumer) {
  checkCount(consumers_.size(), "consumers");
  consumers_.emplace(key, std::move(consumer));
}

void Connection::beginTransaction(std::string_view key) {
  checkCount(transactions_.size(), "transactions");
  transactions_.try_emplace(std::string(key), *client_).first->second.lastUse = now();
  checkBy(now() + directory_.timeouts.transaction);
}

RemoteTransaction* Connection::findTransaction(std::string_view key) {
  const auto found = transactions_.find(key);
  if (found == transactions_.end()) return nullptr;
  found->second.lastUse = now();
  return &found->second;
}

Connection::Outcome Connection::commit(RemoteTransaction& transaction, bool answered) {
  const broker::CommitResult result = transaction.commit();
  if (result.status == Status::Full && answered) throw Refusal(Refusal::Cause::Limit, result.reason);
  noteChange(result.ticket);
  return result.status == Status::Committed ? Outcome::Done : Outcome::Retry;
}

void Connection::endTransaction(std::string_view key) {
  if (const auto found = transactions_.find(key); found != transactions_.end()) transactions_.erase(found);
}

}  // namespace roost::protocols
