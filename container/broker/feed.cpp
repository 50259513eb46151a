#include "broker/feed.hpp"

#include "broker/names.hpp"
#include "broker/source.hpp"
#include "broker/subscriber.hpp"
#include "wire/envelope.hpp"

namespace roost::broker {

Feed::Feed(Core& core, const ConsumerOptions& options, selector::Selector selector, bool forHandler)
    : Task(core.agenda),
      core_(core),
      selector_(std::move(selector)),
      forHandler_(forHandler),
      ordered_(forHandler && options.ordered),
      groupBy_(forHandler ? options.groupBy : "") {}

Feed::~Feed() {
  if (!patterns_.empty()) core_.directory.unwatch(*this);
  if (!sharedKey_.empty()) core_.sharedFeeds.erase(sharedKey_);
  for (const auto& source : sources_) {
    if (--source->backlog->feeds == 0) source->backlog->clearSeenMark(core_.ledger);
  }
}

void Feed::addQueues(const Destination& member) {
  if (member.isTemporary()) return addSource(*core_.directory.findQueue(member.kind(), member.name()), true, true);
  if (!hasWildcard(member.name())) {
    Backlog& queue = core_.directory.queue(member.name());
    if (virtualTopicOf(member.name())) queue.ensureSaved(core_.ledger);
    return addSource(queue, true, true);
  }
  if (patterns_.empty()) core_.directory.watch(*this);
  patterns_.push_back(member.name());
  for (Backlog* queue : core_.directory.queuesMatching(member.name())) addSource(*queue, true, false);
}

bool Feed::wants(std::string_view queue) const {
  return std::ranges::any_of(patterns_, [&](const std::string& pattern) { return consumesQueue(pattern, queue); });
}

void Feed::addSource(Backlog& backlog, bool selects, bool keepsAlive) {
  for (Cursor* cursor : backlog.cursors) {
    const auto* source = dynamic_cast<Source*>(cursor);
    if (source == nullptr || !source->belongsTo(*this)) continue;
    cursor->keepsAlive |= keepsAlive;
    return;
  }
  Source& source = *sources_.emplace_back(std::make_unique<Source>(*this, selects && !selector_.matchesAll()));
  source.keepsAlive = keepsAlive;
  source.attach(backlog);
  source.activate();
  ++backlog.feeds;
  backlog.counts.consumers += subscribers_.size();
  for (Subscriber* subscriber : subscribers_) {
    if (subscriber->exclusive) backlog.exclusive.push_back(subscriber);
  }
}

void Feed::share(std::string key, const std::shared_ptr<Feed>& self) {
  core_.sharedFeeds[key] = self;
  sharedKey_ = std::move(key);
}

void Feed::join(Subscriber& subscriber) {
  subscribers_.push_back(&subscriber);
  mixedPriorities_ |= subscriber.priority != subscribers_.front()->priority;
  if (subscriber.exclusive && exclusive_ == nullptr) makeExclusive(&subscriber);
  for (const auto& source : sources_) {
    ++source->backlog->counts.consumers;
    if (subscriber.exclusive) source->backlog->exclusive.push_back(&subscriber);
  }
}

void Feed::leave(Subscriber& subscriber) {
  std::erase(subscribers_, &subscriber);
  std::erase(withRoom_, &subscriber);
  std::erase(owed_, &subscriber);
  std::erase(awaitingDrained_, &subscriber);
  if (exclusive_ == &subscriber) {
    const auto heir = std::ranges::find_if(subscribers_, &Subscriber::exclusive);
    makeExclusive(heir == subscribers_.end() ? nullptr : *heir);
  }
  for (const auto& source : sources_) {
    Backlog& backlog = *source->backlog;
    --backlog.counts.consumers;
    if (std::erase(backlog.exclusive, &subscriber) == 0) continue;
    for (Cursor* cursor : backlog.cursors) cursor->onMore();
  }
  if (!subscribers_.empty()) disown(subscriber);
  wake();
}

void Feed::makeExclusive(Subscriber* subscriber) {
  exclusive_ = subscriber;
  if (subscriber == nullptr) return;
  for (Subscriber* other : subscribers_) {
    if (!other->lanes.empty()) offer(*other);
  }
}

// The lanes of one that an exclusive consumer has shut out are handed over, which takes no room.
bool Feed::canServe(const Subscriber& subscriber) const {
  return subscriber.hasRoom() || (exclusive_ != nullptr && exclusive_ != &subscriber);
}

void Feed::offer(Subscriber& subscriber) {
  if (!canServe(subscriber)) return;
  if (!std::exchange(subscriber.listedWithRoom, true)) withRoom_.push_back(&subscriber);
  if (!subscriber.lanes.empty() && !std::exchange(subscriber.listedAsOwed, true)) owed_.push_back(&subscriber);
  if (!active_.empty() || !owed_.empty() || !unownedLanes_.empty()) wake();
}

void Feed::reportDrained(Subscriber& subscriber) {
  awaitingDrained_.push_back(&subscriber);
  wake();
}

void Feed::run(std::size_t& budget) {
  for (Source* source : hidden_) {
    source->hidden = false;
    if (!std::exchange(source->active, true)) active_.push_back(source);
  }
  hidden_.clear();

  Step last = Step::Progress;
  while (budget > 0 && (last = step()) == Step::Progress) --budget;
  if (last == Step::AwaitsSync || !hidden_.empty()) wakeAfterSync();
  if (last != Step::Nothing || awaitingDrained_.empty()) return;
  for (Subscriber* subscriber : std::exchange(awaitingDrained_, {})) subscriber->receiver.onDrained();
}

Feed::Step Feed::step() {
  if (!owed_.empty()) {
    Subscriber& owner = *owed_.front();
    if (canServe(owner) && !owner.lanes.empty()) return serveLane(owner.lanes, owner);
    owner.listedAsOwed = false;
    owed_.pop_front();
    return Step::Progress;
  }
  Subscriber* next = nextWithRoom();
  if (next == nullptr) return Step::Nothing;
  if (!unownedLanes_.empty()) return serveLane(unownedLanes_, *next);
  if (ordered_ && orderedLaneIsBusy(*next)) return Step::Nothing;
  return takeFromSource(*next);
}

Subscriber* Feed::nextWithRoom() {
  if (exclusive_ != nullptr) return exclusive_->hasRoom() ? exclusive_ : nullptr;
  for (; !withRoom_.empty() && !withRoom_.front()->hasRoom(); withRoom_.pop_front()) {
    withRoom_.front()->listedWithRoom = false;
  }
  if (withRoom_.empty()) return nullptr;
  if (mixedPriorities_) {
    const auto best = std::ranges::max_element(withRoom_, {}, [](const Subscriber* subscriber) {
      return std::pair(subscriber->hasRoom(), subscriber->priority);
    });
    std::rotate(withRoom_.begin(), best, best + 1);
  }
  return withRoom_.front();
}

Feed::Step Feed::takeFromSource(Subscriber& next) {
  if (active_.empty()) return Step::Nothing;
  Source& source = *active_.front();
  Backlog& backlog = *source.backlog;
  const bool shutOut = !backlog.exclusive.empty() && backlog.exclusive.front() != exclusive_;
  const Source::Choice choice = shutOut ? Source::Choice() : source.choose();
  if (choice.slot == noSlot) {
    if (choice.hidden != noSlot) {
      mayDeliver(core_.index[choice.hidden], backlog);  // lets the seen mark share the message's own sync
      if (!std::exchange(source.hidden, true)) hidden_.push_back(&source);
    }
    source.active = false;
    active_.pop_front();
    return Step::Progress;
  }
  const Step step = examine(source, choice.slot, next);
  if (step != Step::Progress) return step;
  source.pass(choice);
  if (active_.size() > 1) {
    active_.pop_front();
    active_.push_back(&source);
  }
  return step;
}

Feed::Step Feed::examine(Source& source, Slot slot, Subscriber& next) {
  const Entry& entry = core_.index[slot];
  const bool retrying = entry.state == Entry::State::Retrying;
  if ((entry.state != Entry::State::Ready && !retrying) || core_.index.hasExpired(slot, core_.now))
    return Step::Progress;

  std::uint64_t key = ordered_ ? 1 : entry.group;
  const bool groupUnknown = key == 0 && !groupBy_.empty();
  if (source.selects || groupUnknown) {
    const roost_message message = core_.index.read(entry);
    if (source.selects && !selector_.matches(message)) return Step::Progress;
    const std::string_view group = groupUnknown ? groupOf(message) : "";
    if (!group.empty()) key = groupKey(group);
  }
  // A subscription has one consumer, and JMS gives its groups no meaning.
  if (key != 0 && (forHandler_ || source.backlog->kind == Backlog::Kind::Queue)) {
    return enterLane(obtainLane(key), slot, *source.backlog, next);
  }
  if (retrying) return Step::Progress;
  if (!mayDeliver(entry, *source.backlog)) return Step::AwaitsSync;
  deliver(slot, *source.backlog, next, noSlot);
  return Step::Progress;
}

bool Feed::mayDeliver(const Entry& entry, Backlog& backlog) {
  return !entry.has(Entry::Saved) || backlog.seenMarkCovers(core_.ledger, entry.order, core_.now);
}

void Feed::deliver(Slot slot, Backlog& backlog, Subscriber& to, Slot laneSlot) {
  Entry& entry = core_.index[slot];
  core_.index.setState(entry, backlog, Entry::State::InFlight);
  Delivery delivery{.tag = to.take(slot, laneSlot),
                    .envelope = core_.ledger.storage().readBody(entry.body),
                    .destination = backlog.destination.raw(),
                    .deliveryCount = entry.deliveryCount()};
  const bool needsGroup = forHandler_ && (entry.group != 0 || !groupBy_.empty());
  if (needsGroup || backlog.kind != Backlog::Kind::Queue) {
    const roost_message message = wire::readEnvelope(delivery.envelope);
    if (backlog.kind != Backlog::Kind::Queue) delivery.destination = message.destination;
    if (needsGroup) delivery.group = groupOf(message);
  }

  bool tookItsTurn = true;
  if (laneSlot != noSlot) {
    Lane& lane = lanes_[laneSlot];
    delivery.lane = laneSlot + 1;
    ++lane.outstanding;
    tookItsTurn = delivery.firstInGroup = std::exchange(lane.owner, &to) != &to;
    lane.closing = entry.has(Entry::ClosesGroup);
  }
  if (tookItsTurn && withRoom_.size() > 1 && withRoom_.front() == &to) {
    withRoom_.pop_front();
    withRoom_.push_back(&to);
  }
  to.receiver.onDelivery(delivery);
}

std::string_view Feed::groupOf(const roost_message& message) {
  if (message.group.size != 0 || groupBy_.empty()) return detail::view(message.group);
  const std::optional<Value> value = Message(message).properties().find(groupBy_);
  if (!value || value->isNull() || value->type() > ValueType::String) return {};
  if (value->type() == ValueType::String) return value->payload();
  return groupText_ = value->as<std::string>();
}

}  // namespace roost::broker
