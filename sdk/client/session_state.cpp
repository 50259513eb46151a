#include "client/session_state.hpp"

#include "client/requestor.hpp"

#include <algorithm>

namespace roost::client {

using Operation = openwire::TransactionInfo::Operation;

SessionState::SessionState(std::shared_ptr<ConnectionState> connection, SessionMode mode)
    : connection_(std::move(connection)), mode_(mode), id_(link().newId()) {}

void SessionState::throwIfClosed() const {
  if (closed_) throw Error(Error::Cause::Closed, "the session is closed");
  link().throwIfEnded();
}

void SessionState::open(Lock& lock) {
  Tally unasked;
  link().attach(lock, id_, *this, unasked);
}

void SessionState::announce() { link().post(openwire::SessionInfo{.sessionId = {link().connectionId(), id_}}); }

void SessionState::onLost() {
  if (std::exchange(transaction_, 0) != 0) transactionLost_ = true;
}

// ---- Members

std::shared_ptr<ProducerState> SessionState::addProducer(Lock& lock, std::optional<Destination> destination,
                                                         const ProducerOptions& options) {
  throwIfClosed();
  auto producer = std::make_shared<ProducerState>(shared_from_this(), std::move(destination), options);
  producer->open(lock);
  return producers_.emplace_back(std::move(producer));
}

std::shared_ptr<ConsumerState> SessionState::addConsumer(Lock& lock, ConsumerSpec spec) {
  throwIfClosed();
  auto consumer = std::make_shared<ConsumerState>(shared_from_this(), std::move(spec));
  consumer->open(lock);
  return consumers_.emplace_back(std::move(consumer));
}

void SessionState::closeProducer(Lock& lock, const std::shared_ptr<ProducerState>& producer) {
  std::erase(producers_, producer);
  producer->remove(lock);
}

void SessionState::closeConsumer(Lock& lock, const std::shared_ptr<ConsumerState>& consumer) {
  consumer->stop();
  awaitListener(lock);
  // A listener that closes its own consumer has not finished with its message, nor has an open transaction.
  const bool inUse = mode_ == SessionMode::Transacted || listenerThread_ == std::this_thread::get_id();
  if (inUse && consumer->hasReceived() && !closed_) return;
  std::erase(consumers_, consumer);
  consumer->remove(lock);
}

void SessionState::removeStoppedConsumers(Lock& lock) {
  const auto isStopped = [](const auto& consumer) { return consumer->isStopped(); };
  if (std::ranges::none_of(consumers_, isStopped)) return;
  FirstFailure failure;
  for (const auto& consumer : std::vector(consumers_)) {
    if (consumer->isStopped()) failure.attempt([&] { closeConsumer(lock, consumer); });
  }
  failure.rethrow();
}

void SessionState::close(Lock& lock) {
  if (std::exchange(closed_, true)) return;
  for (const auto& consumer : consumers_) consumer->stop();
  link().wakeAll();
  if (std::thread listening = std::move(listening_); listening.joinable()) {
    lock.unlock();
    finish(std::move(listening));
    lock.lock();
  }
  FirstFailure failure;
  for (const auto& producer : std::exchange(producers_, {})) failure.attempt([&] { producer->remove(lock); });
  if (transaction_ != 0) link().post(transactionCommand(Operation::Rollback));
  for (const auto& consumer : std::exchange(consumers_, {})) failure.attempt([&] { consumer->remove(lock); });
  if (const auto requestor = std::move(requestor_)) requestor->dropReplyQueue(lock);
  link().detach(id_);
  link().post(openwire::RemoveInfo{.objectId = openwire::SessionId{link().connectionId(), id_},
                                   .lastDeliveredSequence = openwire::RemoveInfo::noneDelivered});
  connection_->forget(*this);
  failure.rethrow();
}

// ---- Acknowledgement and transactions

void SessionState::requireTransacted(bool wanted, const char* call) const {
  if ((mode_ == SessionMode::Transacted) != wanted) {
    throw std::logic_error(std::string(call) + (wanted ? " needs" : " is not for") + " SessionMode::Transacted");
  }
  throwIfClosed();
}

void SessionState::acknowledge() {
  requireTransacted(false, "acknowledge()");
  for (const auto& consumer : consumers_) consumer->acknowledgeReceived();
  link().write();
}

void SessionState::recover(std::string_view reason) {
  requireTransacted(false, "recover()");
  for (const auto& consumer : consumers_) consumer->replay(reason);
}

openwire::TransactionId SessionState::transaction() {
  if (transaction_ == 0) {
    transaction_ = link().newId();
    link().post(transactionCommand(Operation::Begin));
  }
  return openwire::LocalTransactionId{transaction_, {link().connectionId()}};
}

openwire::TransactionInfo SessionState::transactionCommand(Operation operation) {
  return {.connectionId = {link().connectionId()}, .transactionId = transaction(), .operation = operation};
}

void SessionState::commit(Lock& lock) {
  requireTransacted(true, "commit()");
  if (transactionLost_) {
    rollback(lock, "the connection was lost");
    throw Error(Error::Cause::RolledBack, "the transaction was rolled back when the connection was lost");
  }
  if (transaction_ == 0 && std::ranges::none_of(consumers_, &ConsumerState::hasReceived)) return;
  try {
    // A refused message that had asked for its own answer does not spoil the transaction at the broker.
    for (const auto& producer : std::vector(producers_)) link().awaitAnswers(lock, producer->pipelined());
    if (transactionLost_) throw Error(Error::Cause::RolledBack, "the connection was lost");
    for (const auto& consumer : consumers_) consumer->acknowledgeIn(transaction());
    openwire::TransactionInfo command = transactionCommand(Operation::CommitOnePhase);
    transaction_ = 0;
    link().call(lock, command, OnLoss::Doubt);
  } catch (const Error& error) {
    link().unanswered().failure.reset();  // the commit's failure stands for that of its sends
    if (link().isConnected()) rollback(lock, error.what());
    transactionLost_ = false;
    if (error.cause() == Error::Cause::InDoubt || error.cause() == Error::Cause::Closed) throw;
    throw Error(Error::Cause::RolledBack, std::string("the transaction was rolled back: ") + error.what());
  }
  for (const auto& consumer : consumers_) consumer->forgetReceived();
  transactionLost_ = false;
  removeStoppedConsumers(lock);
}

// Acknowledgements go to the broker only with a commit, so it has nothing to undo but sends.
void SessionState::rollback(Lock& lock, std::string_view reason) {
  requireTransacted(true, "rollback()");
  if (transaction_ != 0) link().post(transactionCommand(Operation::Rollback));
  transaction_ = 0;
  transactionLost_ = false;
  for (const auto& consumer : consumers_) consumer->replay(reason);
  removeStoppedConsumers(lock);
}

}  // namespace roost::client
