#include "broker/subscriber.hpp"

#include "broker/party.hpp"

namespace roost::broker {
namespace {

// A tag is a flight's slot, plus one so that it is never zero, under the low half of the flight's stamp.
DeliveryTag tagOf(Slot flight, std::uint64_t stamp) { return DeliveryTag(stamp << 32 | (flight + 1)); }
Slot flightOf(DeliveryTag tag) { return static_cast<Slot>(tag) - 1; }

void countAttempt(Entry& entry) {
  if (entry.attempts != UINT16_MAX) ++entry.attempts;
}

}  // namespace

Subscriber::Subscriber(Core& core, Party& owner, std::shared_ptr<Feed> feed, Backlog* subscription,
                       const ConsumerOptions& options, Receiver& to)
    : Taker(to),
      Task(core.agenda),
      party(owner),
      priority(options.priority),
      exclusive(options.exclusive),
      core_(core),
      feed_(std::move(feed)),
      subscription_(subscription),
      retry_(options.retry),
      opened_(subscription != nullptr && subscription->durable ? core.ledger.commitBehindAll() : core.ledger.commit()) {
  feed_->join(*this);
  if (subscription_ != nullptr) subscription_->subscriber = this;
  if (party.handler() != nullptr) party.handler()->consumer = this;
}

Subscriber::~Subscriber() {
  closed_ = true;
  for (Slot slot = 0; outstanding_ > 0; ++slot) {
    if (flights_[slot].entry == noSlot) continue;
    giveBack(tagOf(slot, flights_[slot].stamp), party.handler() != nullptr ? Seen::Yes : Seen::Counted);
  }
  feed_->leave(*this);
  feed_.reset();
  if (party.handler() != nullptr) party.handler()->consumer = nullptr;
  if (subscription_ != nullptr) {
    subscription_->subscriber = nullptr;
    if (!subscription_->durable) core_.directory.discard(*subscription_);
  }
  core_.ledger.commit();
}

DeliveryTag Subscriber::take(Slot entry, Slot lane) {
  const Slot slot = flights_.allocate();
  flights_[slot] = {entry, lane, ++stamp_};
  ++outstanding_;
  return tagOf(slot, stamp_);
}

Subscriber::Flight* Subscriber::find(DeliveryTag tag) {
  const Slot slot = flightOf(tag);
  if (slot >= flights_.end()) return nullptr;
  Flight& flight = flights_[slot];
  return flight.entry != noSlot && tagOf(slot, flight.stamp) == tag ? &flight : nullptr;
}

Slot Subscriber::land(DeliveryTag tag, bool returns) {
  const Flight flight = flights_[flightOf(tag)];
  flights_.release(flightOf(tag));
  // Flights are mostly numbered, and landed, in order.
  if (const Slot later = flightOf(tag) + 8; later < flights_.end()) core_.index.prefetch(flights_[later].entry);
  --outstanding_;
  if (flight.lane != noSlot) {
    feed_->settle(flight.lane, returns ? std::optional(Lane::Returned{flight.stamp, core_.index.refer(flight.entry)})
                                       : std::nullopt);
  }
  feed_->offer(*this);
  return flight.entry;
}

const Backlog* Subscriber::backlogOf(DeliveryTag tag) {
  const Flight* flight = find(tag);
  return flight == nullptr ? nullptr : &core_.index.backlogOf(core_.index[flight->entry]);
}

void Subscriber::consume(DeliveryTag tag) {
  if (find(tag) == nullptr) return;
  const Slot slot = land(tag, false);
  ++core_.index.backlogOf(core_.index[slot]).counts.consumed;
  core_.index.remove(slot);
}

Ticket Subscriber::acknowledge(DeliveryTag tag) {
  consume(tag);
  return core_.ledger.commitAtLeisure();
}

void Subscriber::release(DeliveryTag tag, Seen seen) {
  if (find(tag) == nullptr) return;
  giveBack(tag, seen);
  core_.ledger.commit();
}

void Subscriber::giveBack(DeliveryTag tag, Seen seen) {
  const Slot slot = land(tag, true);
  Entry& entry = core_.index[slot];
  const bool changes = seen == Seen::Counted || (seen == Seen::Yes && !entry.has(Entry::Seen));
  if (seen == Seen::Counted) entry.attempts = std::uint16_t(std::min<std::uint32_t>(entry.deliveryCount(), UINT16_MAX));
  if (changes) entry.flags |= Entry::Seen;
  core_.index.giveBack(slot, core_.now, std::nullopt);
  if (changes) core_.index.save(slot);
}

Consumer::Failure Subscriber::fail(DeliveryTag tag, std::string_view reason, std::optional<Duration> delay) {
  const Flight* flight = find(tag);
  if (flight == nullptr) return {};
  const Slot slot = flight->entry;
  Entry& entry = core_.index[slot];
  countAttempt(entry);
  const std::uint32_t attempts = entry.attempts;
  const bool exhausted = retry_.attempts != 0 && attempts >= std::min<std::uint32_t>(retry_.attempts, UINT16_MAX);
  land(tag, !exhausted);
  if (exhausted) return {core_.deadLetters.bury(slot, reason, handlerName(), core_.now), attempts, std::nullopt};

  const Duration wait = delay ? std::clamp(*delay, Duration::zero(), longestDuration) : backOff(attempts);
  core_.index.giveBack(slot, core_.now, core_.now + wait);
  core_.index.save(slot);
  return {core_.ledger.commit(), attempts, wait};
}

// The jitter only lengthens a delay, until that would pass the maximum, so no retry comes sooner than configured.
Duration Subscriber::backOff(std::uint32_t attempts) {
  const Duration longest = std::max(retry_.delay, retry_.delayMax);
  Duration delay = retry_.delay;
  for (std::uint32_t used = 1; used < attempts && delay < longest && delay > Duration::zero(); ++used) delay *= 2;
  delay = std::min(delay, longest);
  const Duration jitter(std::int64_t(core_.random()) % (delay.count() / 5 + 1));
  return delay + jitter <= longest ? delay + jitter : std::max(retry_.delay, delay - jitter);
}

Ticket Subscriber::reject(DeliveryTag tag, std::string_view reason) {
  if (find(tag) == nullptr) return Ticket::None;
  const Slot slot = land(tag, false);
  countAttempt(core_.index[slot]);
  return core_.deadLetters.bury(slot, reason, handlerName(), core_.now);
}

Ticket Subscriber::expire(DeliveryTag tag) {
  if (find(tag) == nullptr) return Ticket::None;
  return core_.deadLetters.expire(land(tag, false), core_.now);
}

std::string_view Subscriber::handlerName() const {
  return party.handler() != nullptr ? std::string_view(party.handler()->timers->name) : "";
}

void Subscriber::overflow() {
  if (std::exchange(closed_, true)) return;
  core_.directory.withdraw(*subscription_);
  wake();
}

void Subscriber::run(std::size_t& /*budget*/) {
  receiver.onClosed("the subscriber to " + subscription_->destination.toString() + " fell more than " +
                    std::to_string(core_.limits.subscriberBytes) +
                    " bytes behind (limits.subscriber_backlog); read faster or use a durable subscription");
}

}  // namespace roost::broker
