#include "client/connection_state.hpp"

#include "client/session_state.hpp"

namespace roost::client {

std::shared_ptr<SessionState> ConnectionState::addSession(Lock& lock, SessionMode mode) {
  if (closed_) throw Error(Error::Cause::Closed, "the connection is closed");
  auto session = std::make_shared<SessionState>(shared_from_this(), mode);
  session->open(lock);
  return sessions_.emplace_back(std::move(session));
}

void ConnectionState::forget(const SessionState& session) {
  std::erase_if(sessions_, [&](const auto& entry) { return entry.get() == &session; });
}

void ConnectionState::start() {
  link_->throwIfEnded();
  started_ = true;
  link_->wakeAll();
}

void ConnectionState::stop(Lock& lock) {
  started_ = false;
  for (const auto& session : std::vector(sessions_)) session->awaitListener(lock);
}

void ConnectionState::close() {
  Lock lock = link_->lock();
  if (std::exchange(closed_, true)) return;
  started_ = false;
  // A listener may be waiting for a broker that is gone, and closing its session would wait for the listener.
  link_->stopReconnecting();
  FirstFailure failure;
  for (const auto& session : std::vector(sessions_)) failure.attempt([&] { session->close(lock); });
  failure.attempt([&] {
    link_->callToRemove(lock, openwire::RemoveInfo{.objectId = openwire::ConnectionId{link_->connectionId()},
                                                   .lastDeliveredSequence = openwire::RemoveInfo::noneDelivered});
  });
  lock.unlock();
  link_->shutDown();
  failure.rethrow();
}

TemporaryState::TemporaryState(Lock& lock, std::shared_ptr<ConnectionState> connection, DestinationKind kind)
    : connection_(std::move(connection)),
      id_(connection_->link().newId()),
      destination_(kind, std::string(connection_->link().connectionId()) + ":" + std::to_string(id_)) {
  connection_->link().attach(lock, id_, *this, *announced_);
}

TemporaryState::~TemporaryState() {
  if (removed_) return;
  const Lock lock = connection_->link().lock();
  remove();
}

openwire::DestinationInfo TemporaryState::command(bool removal) const {
  return {.connectionId = {connection_->link().connectionId()}, .destination = destination_.raw(), .remove = removal};
}

void TemporaryState::announce() { connection_->link().ask(command(false), announced_, OnLoss::Settle); }

// The answer is ignored: a broker refuses while a consumer is attached, and then deletes it with the connection.
void TemporaryState::remove() {
  removed_ = true;
  Link& link = connection_->link();
  link.detach(id_);
  if (link.isConnected()) link.ask(command(true), announced_, OnLoss::Settle);
}

}  // namespace roost::client
