#include "broker/party.hpp"

#include "broker/committer.hpp"
#include "broker/names.hpp"

namespace roost::broker {

using Cause = Refusal::Cause;

Party::Party(Core& core, ClientOptions options, ClientEvents& events)
    : core_(core), options_(std::move(options)), events_(events) {
  if (!options_.clientId.empty()) {
    try {
      checkName(options_.clientId, "the client id");
    } catch (const Refusal& refusal) {
      throw Refusal(Cause::InvalidClientId, refusal.what());
    }
    if (core_.clientIds.contains(options_.clientId)) {
      throw Refusal(Cause::InvalidClientId,
                    "the client id \"" + options_.clientId + "\" is in use by another connection");
    }
  }
  if (!options_.handler.empty()) {
    if (!options_.renamedFrom.empty()) core_.handlers.rename(options_.renamedFrom, options_.handler);
    handler_ = &core_.handlers.obtain(options_.handler);
    ++handler_->clients;
    core_.handlers.setStateTtl(*handler_, options_.stateTtl);
    core_.ledger.commit();
  }
  if (!options_.clientId.empty()) core_.clientIds[options_.clientId] = this;
  ++core_.clients;
}

Party::~Party() {
  std::erase(core_.temporaryWatchers, this);
  while (!temporaries_.empty()) removeTemporary(Destination(temporaries_.back()));
  if (listed_) std::ranges::replace(core_.waiting, this, nullptr);
  core_.clientIds.erase(options_.clientId);
  if (handler_ != nullptr && --handler_->clients == 0) {
    core_.handlers.setStateTtl(*handler_, std::nullopt);
    core_.handlers.dropIfUnused(*handler_);
  }
  --core_.clients;
  core_.ledger.commit();
}

CommitResult Party::commit(const Transaction& transaction) {
  Committer& committer = *core_.committer;
  if (std::optional<Hold> hold = committer.prepare(*this, transaction)) {
    hold_ = std::move(hold);
    if (hold_->status == CommitResult::Status::Full && !heldSince_) heldSince_ = core_.now;
    startWaiting();
    return {hold_->status, Ticket::None, hold_->reason};
  }
  const bool sends = !transaction.sends.empty() || !transaction.changes.empty();
  const bool isEmpty = !sends && transaction.acknowledgements.empty();
  const Ticket ticket = committer.apply(*this, transaction, isEmpty || (sends && !core_.ledger.isDurable(lastSend_)));
  if (sends) {
    lastSend_ = ticket;
    heldSince_.reset();
  }
  return {CommitResult::Status::Committed, ticket};
}

void Party::awaitDurable(Ticket ticket) {
  awaited_ = std::min(awaited_.value_or(ticket), core_.ledger.hurry(ticket));
  startWaiting();
}

void Party::startWaiting() {
  if (!std::exchange(listed_, true)) core_.waiting.push_back(this);
  if (awaited_ && core_.ledger.isDurable(*awaited_)) core_.waitingChanged = true;
}

bool Party::notify() {
  if (awaited_ && core_.ledger.isDurable(*awaited_)) {
    awaited_.reset();
    events_.onDurable();
  }
  if (hold_) {
    const Room room = hold_->byStorage ? core_.ledger.storage().room(hold_->bytes, hold_->persistent, claimant())
                      : hold_->relief == core_.relief() ? Room::Full
                                                        : Room::Available;
    if (room == Room::Available || (room == Room::Full && hold_->status == CommitResult::Status::Busy)) {
      hold_.reset();
      events_.onRoom();
    }
  }
  return listed_ = awaited_ || hold_;
}

std::optional<HeldBackReport> Party::heldBack() const {
  if (!hold_ || hold_->status != CommitResult::Status::Full) return std::nullopt;
  return HeldBackReport{options_.name.empty() ? options_.handler : options_.name, hold_->reason,
                        heldSince_.value_or(core_.now)};
}

bool Party::has(Right right, DestinationKind kind, std::string_view name) const {
  return !options_.rights || covers(*options_.rights.*right, kind, name);
}

void Party::require(Right right, const char* verb, const Destination& destination) const {
  if (has(right, destination.kind(), destination.name())) return;
  throw Refusal(Cause::Forbidden, "user \"" + options_.user + "\" may not " + verb + " " + destination.toString());
}

bool Party::administers(const Destination& destination) const {
  return has(&Rights::admin, destination.kind(), destination.name());
}

void Party::checkMember(DestinationKind kind, std::string_view name) const {
  if (kind >= DestinationKind::TemporaryQueue) {
    // A handler's reply to a requester that has gone is no fault of the message that it handles.
    const Destination temporary(kind, std::string(name));
    if (handler_ != nullptr || core_.temporaries.contains(temporary)) return;
    checkName(name, "a destination's name");
    throw Refusal(Cause::InvalidDestination, temporary.toString() + " does not exist; its connection may have closed");
  }
  checkName(name, "a destination's name");
  if (hasWildcard(name)) {
    throw Refusal(Cause::InvalidDestination,
                  "cannot send to \"" + std::string(name) + "\": only consumers use wildcards");
  }
  if (!has(&Rights::send, kind, name)) require(&Rights::send, "send to", {kind, std::string(name)});
}

void Party::checkSend(const Destination& destination) {
  for (const Destination& member : members(destination)) checkMember(member.kind(), member.name());
}

std::optional<std::int64_t> Party::lastSequence(std::string_view producer) const {
  return core_.producerMarks.find(RecentIds::keyOf(producer, groupKey(options_.user)), core_.now, producerMarkWindow);
}

void Party::hold(std::string_view envelope, std::size_t heldBytes) {
  checkSend(Destination(core_.committer->check(envelope).destination));
  if (heldBytes + envelope.size() > core_.limits.transactionBytes) {
    throw Refusal(Cause::Limit, "the transaction has grown past limits.transaction_size; commit more often");
  }
  if (core_.openTransactionBytes + envelope.size() > core_.limits.openTransactionBytes) {
    throw Refusal(Cause::Limit,
                  "open transactions hold more than limits.open_transaction_size; commit or try again later");
  }
  core_.openTransactionBytes += envelope.size();
}

void Party::letGo(std::size_t heldBytes) { core_.openTransactionBytes -= heldBytes; }

void Party::requireOwn(const Destination& temporary) const {
  const auto found = core_.temporaries.find(temporary);
  if (found == core_.temporaries.end())
    throw Refusal(Cause::InvalidDestination, temporary.toString() + " does not exist");
  if (found->second != this) {
    throw Refusal(Cause::InvalidDestination, temporary.toString() + " belongs to another connection");
  }
}

void Party::createTemporary(const Destination& destination) {
  if (!destination.isTemporary() || members(destination).size() != 1 || hasWildcard(destination.name())) {
    throw Refusal(Cause::InvalidDestination, "a temporary destination needs one plain name");
  }
  if (core_.temporaries.contains(destination)) return requireOwn(destination);
  core_.directory.checkRoom(core_.temporaries.size());
  core_.temporaries[destination] = this;
  temporaries_.push_back(destination);
  if (destination.isQueue()) core_.directory.enroll(core_.directory.create(Backlog::Kind::Queue, destination, false));
  announceTemporary(destination, true);
}

void Party::deleteTemporary(const Destination& destination) {
  if (!core_.temporaries.contains(destination)) return;
  requireOwn(destination);
  std::vector<Backlog*> backlogs;
  if (destination.isQueue()) backlogs.push_back(core_.directory.findQueue(destination.kind(), destination.name()));
  core_.directory.subscriptionsTo(destination.kind(), destination.name(), backlogs);
  if (std::ranges::any_of(backlogs, [](const Backlog* backlog) { return backlog->feeds != 0; })) {
    throw Refusal(Cause::InUse, destination.toString() + " still has a consumer; close that first");
  }
  removeTemporary(destination);
}

void Party::removeTemporary(const Destination& destination) {
  if (destination.isQueue())
    core_.directory.discard(*core_.directory.findQueue(destination.kind(), destination.name()));
  core_.temporaries.erase(destination);
  temporaries_.erase(std::find(temporaries_.rbegin(), temporaries_.rend(), destination).base() - 1);
  announceTemporary(destination, false);
}

void Party::announceTemporary(const Destination& destination, bool exists) {
  for (Party* watcher : core_.temporaryWatchers) watcher->events_.onTemporary(destination, exists);
}

void Party::watchTemporaries() {
  if (std::ranges::count(core_.temporaryWatchers, this) == 0) core_.temporaryWatchers.push_back(this);
  for (const auto& [destination, owner] : core_.temporaries) events_.onTemporary(destination, true);
}

OpenTransaction::~OpenTransaction() { client_.letGo(bytes_); }

void OpenTransaction::send(std::string envelope) {
  client_.hold(envelope, bytes_);
  bytes_ += envelope.size();
  sends_.emplace_back(envelopes_.emplace_back(std::move(envelope)));
}

CommitResult OpenTransaction::commit(std::span<const ProducerMark> producerMarks) {
  return client_.commit({.sends = sends_, .acknowledgements = acknowledgements_, .producerMarks = producerMarks});
}

}  // namespace roost::broker
