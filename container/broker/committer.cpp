#include "broker/committer.hpp"

#include "broker/names.hpp"
#include "broker/subscriber.hpp"
#include "wire/envelope.hpp"

namespace roost::broker {
namespace {

using Cause = Refusal::Cause;
using Status = CommitResult::Status;

Taker& takerOf(const Acknowledgement& acknowledgement) { return static_cast<Taker&>(*acknowledgement.consumer); }

bool isLocal(const Backlog& subscription, const Party& sender) {
  if (!subscription.clientId.empty()) return subscription.clientId == sender.options().clientId;
  return subscription.subscriber != nullptr && &subscription.subscriber->party == &sender;
}

std::string describe(const Backlog& backlog) {
  return (backlog.name.empty() ? "" : "subscription \"" + backlog.name + "\" to ") + backlog.destination.toString();
}

[[noreturn]] void tooLarge(const char* what, std::size_t size, std::size_t limit, const char* key) {
  throw Refusal(Cause::InvalidMessage, std::string(what) + " of " + std::to_string(size) + " bytes is larger than " +
                                           key + ", " + std::to_string(limit) + " bytes");
}

// Not inside a try block, from which g++ would copy the message to return it.
roost_message readWithin(const Limits& limits, std::string_view envelope) {
  const roost_message message = wire::readEnvelope(envelope);
  const std::size_t headerBytes = envelope.size() - message.body.size;
  if (message.body.size > limits.messageBytes) {
    tooLarge("a message", message.body.size, limits.messageBytes, "limits.message_size");
  }
  if (headerBytes > limits.headerBytes)
    tooLarge("a message header", headerBytes, limits.headerBytes, "limits.header_size");
  if (message.destination.kind == ROOST_NO_DESTINATION) throw FormatError("a message has no destination");
  wire::checkCollections(message);
  return message;
}

}  // namespace

roost_message Committer::check(std::string_view envelope) const try {
  return readWithin(core_.limits, envelope);
} catch (const FormatError& error) {
  throw Refusal(Cause::InvalidMessage, error.what());
}

std::optional<Party::Hold> Committer::prepare(const Party& party, const Transaction& transaction) {
  copies_.clear();
  targets_.clear();
  if (!readdressed_.empty()) readdressed_.clear();
  bytes_ = unwantedBytes_ = dedupKeys_ = 0;
  persistent_ = capped_ = false;

  HandlerData* handler = party.handler();
  for (const Acknowledgement& acknowledgement : transaction.acknowledgements) {
    if (handler != nullptr && takerOf(acknowledgement).backlogOf(acknowledgement.tag) == nullptr) {
      throw Refusal(Cause::InvalidMessage, "the delivery is no longer outstanding");
    }
  }
  for (const std::string_view envelope : transaction.sends) route(party, envelope);

  std::size_t stateGrowth = 0;
  if (!transaction.changes.empty()) {
    if (handler == nullptr) throw Refusal(Cause::Forbidden, "only a handler has state and timers");
    try {
      stateGrowth = core_.handlers.check(*handler, transaction.group, transaction.changes);
    } catch (const FormatError& error) {
      throw Refusal(Cause::InvalidMessage, error.what());
    }
    for (const GroupChange& change : transaction.changes) grow(bytes_, change.data.size());
    persistent_ = true;
  }
  return checkRoom(party, transaction, stateGrowth);
}

void Committer::route(const Party& party, std::string_view envelope) {
  const roost_message message = check(envelope);
  if (!detail::view(message.destination.name).contains(',')) {
    return routeMember(party, envelope, message);
  }
  for (const Destination& member : members(Destination(message.destination))) {
    roost_message copy = message;
    const std::string_view readdressed = readdress(copy, member);
    routeMember(party, readdressed, copy);
  }
}

std::string_view Committer::readdress(roost_message& message, const Destination& destination) {
  message.original_destination = std::exchange(message.destination, destination.raw());
  const std::string& envelope = readdressed_.emplace_back(wire::makeEnvelope(message));
  message = wire::readEnvelope(envelope);
  return envelope;
}

void Committer::routeMember(const Party& party, std::string_view envelope, const roost_message& message) {
  const auto kind = DestinationKind(message.destination.kind);
  const std::string_view name = detail::view(message.destination.name);
  const std::size_t firstTarget = targets_.size();
  if (kind == DestinationKind::Topic || kind == DestinationKind::TemporaryTopic) {
    party.checkMember(kind, name);
    routeToTopic(party, message);
    addCopy(envelope, message, firstTarget, false);
    if (kind != DestinationKind::Topic) return;
    for (Backlog* queue : core_.directory.virtualQueuesOf(name)) {
      roost_message copy = message;
      const std::string_view readdressed = readdress(copy, queue->destination);
      targets_.push_back(queue);
      addCopy(readdressed, copy, targets_.size() - 1, true);
    }
    return;
  }
  Backlog* queue = core_.directory.findQueue(kind, name);
  if (queue == nullptr || party.options().rights) party.checkMember(kind, name);
  if (queue == nullptr && kind == DestinationKind::Queue) queue = &core_.directory.queue(name);
  if (queue != nullptr) targets_.push_back(queue);
  addCopy(envelope, message, firstTarget, false);
}

void Committer::routeToTopic(const Party& party, const roost_message& message) {
  const auto first = std::ptrdiff_t(targets_.size());
  core_.directory.subscriptionsTo(DestinationKind(message.destination.kind), detail::view(message.destination.name),
                                  targets_);
  roost_message delivered = message;
  delivered.delivery_count = 1;
  const auto declines = [&](const Backlog* subscription) {
    return (subscription->noLocal && isLocal(*subscription, party)) ||
           (!subscription->selector.matchesAll() && !subscription->selector.matches(delivered));
  };
  targets_.erase(std::remove_if(targets_.begin() + first, targets_.end(), declines), targets_.end());
}

void Committer::addCopy(std::string_view envelope, const roost_message& message, std::size_t firstTarget,
                        bool continues) {
  Copy& copy = copies_.emplace_back(Copy{envelope, Index::Summary(message, core_.now), std::uint32_t(firstTarget),
                                         std::uint32_t(targets_.size() - firstTarget), continues, message.destination});
  if (message.dedup_id.size != 0 && !continues) {
    const std::uint64_t scope = groupKey(detail::view(message.destination.name)) + message.destination.kind;
    copy.dedupKey = RecentIds::keyOf(detail::view(message.dedup_id), scope);
    ++dedupKeys_;
    persistent_ = true;
  }
  if (copy.targetCount != 0) {
    grow(bytes_, envelope.size() + (copy.targetCount - 1) * sizeof(Entry));
  } else if (!readdressed_.empty() && envelope.data() == readdressed_.back().data()) {
    grow(unwantedBytes_, envelope.size());
  }
  for (std::size_t at = firstTarget; at < targets_.size(); ++at) {
    persistent_ |= copy.summary.persistent && targets_[at]->durable;
    capped_ |= targets_[at]->counts.maxBytes != 0;
  }
}

// Checked as it grows, since composites and topics multiply what the sender gave.
void Committer::grow(std::size_t& part, std::size_t bytes) {
  const bool isFirst = bytes_ + unwantedBytes_ == 0;
  part += bytes;
  if (isFirst || bytes_ + unwantedBytes_ <= core_.limits.transactionBytes) return;
  throw Refusal(Cause::Limit,
                "the transaction, with its copies for each queue and subscription, is larger than "
                "limits.transaction_size, " +
                    std::to_string(core_.limits.transactionBytes) + " bytes");
}

std::optional<Party::Hold> Committer::checkRoom(const Party& party, const Transaction& transaction,
                                                std::size_t stateGrowth) {
  if (bytes_ == 0 && dedupKeys_ == 0) return std::nullopt;
  const Limits& limits = core_.limits;
  const auto full = [&](std::string reason) {
    return Party::Hold{.status = Status::Full, .reason = std::move(reason), .relief = core_.relief()};
  };
  // A transaction that takes as many messages as it adds brings no limit on their number closer.
  if (targets_.size() > transaction.acknowledgements.size() && core_.index.size() + targets_.size() > limits.messages) {
    return full("the broker holds " + std::to_string(core_.index.size()) +
                " messages; consume some or raise limits.messages");
  }
  if (dedupKeys_ != 0 && core_.dedupIds.size() + dedupKeys_ > limits.dedupIds) {
    return full("the de-duplication window is full; raise limits.dedup_ids or shorten limits.dedup_window");
  }
  if (stateGrowth != 0 && core_.handlers.stateBytes() + stateGrowth > limits.stateBytes) {
    return full("handlers' state has reached limits.state_size; delete some, set state_ttl or raise the limit");
  }
  if (capped_) {
    if (std::optional<std::string> reason = checkBacklogs(party, transaction)) return full(std::move(*reason));
  }
  Storage& storage = core_.ledger.storage();
  const Room room = storage.room(bytes_, persistent_, party.claimant());
  if (room == Room::Available) return std::nullopt;
  return Party::Hold{room == Room::Full ? Status::Full : Status::Busy, room == Room::Full ? storage.whyFull() : "",
                     true, bytes_, persistent_};
}

std::optional<std::string> Committer::checkBacklogs(const Party& party, const Transaction& transaction) {
  for (Backlog* target : targets_) target->incomingBytes = 0;
  for (const Copy& copy : copies_) {
    for (Backlog* target : std::span(targets_).subspan(copy.firstTarget, copy.targetCount)) {
      target->incomingBytes += copy.envelope.size();
    }
  }
  for (const Backlog* target : targets_) {
    // Handlers may go a quarter past, so that a ring of them keeps turning when outside producers have filled it.
    const std::uint64_t limit =
        target->counts.maxBytes + (party.handler() != nullptr ? target->counts.maxBytes / 4 : 0);
    if (limit == 0 || target->counts.bytes + target->incomingBytes <= limit) continue;
    const auto drainsIt = [&](const Acknowledgement& taken) { return takerOf(taken).backlogOf(taken.tag) == target; };
    if (std::ranges::any_of(transaction.acknowledgements, drainsIt)) continue;
    const std::string size = "its max_size of " + std::to_string(target->counts.maxBytes) + " bytes";
    if (target->incomingBytes > limit)
      throw Refusal(Cause::Limit, describe(*target) + " cannot hold this much within " + size);
    return describe(*target) + " has reached " + size + "; consume from it or raise the limit";
  }
  return std::nullopt;
}

Ticket Committer::apply(const Party& party, const Transaction& transaction, bool behindAll) {
  if (persistent_ && copies_.size() > 1) core_.ledger.storage().expect(bytes_ + copies_.size() * sizeof(Entry));
  for (const Acknowledgement& acknowledgement : transaction.acknowledgements) {
    takerOf(acknowledgement).consume(acknowledgement.tag);
  }
  if (!transaction.changes.empty()) {
    core_.handlers.apply(*party.handler(), transaction.group, transaction.changes, core_.now);
    ++core_.otherRelief;
  }
  bool duplicate = false;
  for (const Copy& copy : copies_) {
    if (!copy.continues) duplicate = isDuplicate(copy);
    behindAll |= duplicate;  // it is confirmed only once the message that it repeats is safe
    store(party, copy, duplicate);
  }
  for (const ProducerMark& mark : transaction.producerMarks) {
    core_.producerMarks.remember(RecentIds::keyOf(mark.producer, groupKey(party.options().user)), mark.sequence,
                                 core_.now);
  }
  return core_.index.publish(behindAll);
}

bool Committer::isDuplicate(const Copy& copy) {
  if (!copy.dedupKey) return false;
  // The id of a non-persistent message is stored like any other, so its repeat is dropped after a restart too.
  if (core_.dedupIds.find(*copy.dedupKey, core_.now, core_.limits.dedupWindow)) return true;
  core_.dedupIds.remember(*copy.dedupKey, 0, core_.now);
  return false;
}

void Committer::store(const Party& party, const Copy& copy, bool duplicate) {
  const std::span<Backlog* const> targets = std::span(targets_).subspan(copy.firstTarget, copy.targetCount);
  if (party.handler() != nullptr && !copy.continues) countSend(*party.handler(), copy.destination);
  if (duplicate) {
    for (Backlog* target : targets) ++target->counts.duplicates;
    return;
  }
  if (targets.empty()) return;
  core_.index.add(copy.envelope, copy.summary, targets);
  for (const Backlog* target : targets) {
    if (target->durable || target->counts.bytes <= core_.limits.subscriberBytes) continue;
    if (target->subscriber != nullptr && target->subscriber->party.handler() == nullptr) target->subscriber->overflow();
  }
}

void Committer::countSend(HandlerData& handler, const roost_destination& destination) {
  constexpr std::size_t mostCounted = 64;
  if (destination.kind >= ROOST_TEMPORARY_QUEUE) return;
  for (auto& [known, count] : handler.sent) {
    if (known.kind() != DestinationKind(destination.kind) || known.name() != detail::view(destination.name)) continue;
    ++count;
    return;
  }
  if (handler.sent.size() < mostCounted) handler.sent.emplace_back(Destination(destination), 1);
}

}  // namespace roost::broker
