#include "simulation/workload.hpp"

#include <fmt/core.h>

namespace roost::simulation {
namespace {

using broker::GroupChange;
using broker::Ticket;

constexpr std::size_t largestLetterBytes = 40'000;
constexpr std::size_t largestExpiringBytes = 1'000;  // see Workload::ring

}  // namespace

/// A transaction being put together, and the model as it will be if that commits.
struct Workload::Draft {
  Model model;
  std::vector<broker::Acknowledgement> acknowledgements;
  std::string group;
  std::vector<std::string_view> sends;
  std::vector<GroupChange> changes;
  std::deque<std::string> texts;

  std::string_view keep(std::string text) { return texts.emplace_back(std::move(text)); }
};

Workload::Workload(Node& node, History& history, Dice& dice, Coverage& coverage)
    : node_(node),
      history_(history),
      dice_(dice),
      coverage_(coverage),
      model_(history.models.back()),
      sendsInTen_(dice.pick({1, 2, 5})),
      client_(node.connect({.clientId = clientId})),
      handler_(node.connect({.handler = handlerName})) {}

void Workload::act() {
  if (dice_.below(10) < sendsInTen_) return send();
  if (dice_.oneIn(8) || readers_.empty()) return toggleConsumer();
  if (dice_.oneIn(20)) return purge(dice_.pick<std::string>({"a", "b", "DLQ.a", "DLQ.work"}), dice_.pick({1, 3}));
  if (dice_.oneIn(10)) {
    return replay(dice_.pick<std::string>({"a", "b", workQueue, "s1", "s2", timersBacklog}), dice_.pick({1, 3}));
  }
  if (dice_.oneIn(50)) return unsubscribe(dice_.pick<std::string>({"s1", "s2"}));
  if (dice_.oneIn(50)) {
    model_.paused = !model_.paused;
    return record(node_.broker.setPaused(handlerName, model_.paused));
  }
  handleDelivery();
}

void Workload::record(Ticket ticket) {
  history_.models.push_back(model_);
  if (ticket != Ticket::None) unconfirmed_.emplace_back(ticket, history_.models.size() - 1);
}

void Workload::listen() {
  for (; !unconfirmed_.empty() && node_.broker.isDurable(unconfirmed_.front().first); unconfirmed_.pop_front()) {
    history_.confirmed = std::max(history_.confirmed, unconfirmed_.front().second);
  }
  // Delivering a persistent message confirms it as well.
  for (auto& [name, reader] : readers_) {
    for (; reader.noted < reader.inbox.items.size(); ++reader.noted) {
      const Inbox::Item& item = reader.inbox.items[reader.noted];
      const std::string& backlog = item.timer ? timersBacklog : name;
      const Held& held = model_.find(backlog, item.number);
      if (held.isDelayed() || held.expiry <= node_.broker.now()) {
        throw std::runtime_error(fmt::format("{} in {} was delivered outside its time", item.number, backlog));
      }
      if (!held.persistent) continue;
      history_.confirmed = std::max(history_.confirmed, held.confirmsModel);
      history_.delivered.emplace(backlog, item.number);
    }
  }
}

Letter Workload::newLetter() {
  const std::size_t largest = dice_.oneIn(12) ? dice_.pick({5'000UL, 5'000UL, largestLetterBytes}) : 400;
  return {.number = ++history_.lastNumber, .size = 16 + dice_.below(largest - 16)};
}

Duration Workload::untilFreeMoment(Timestamp from) {
  Duration wait(1 + dice_.below(dice_.pick({30, 300, 3000})));
  while (!history_.alarms.insert(from + wait).second) ++wait;
  return wait;
}

void Workload::addSend(Draft& draft) {
  const auto name = dice_.pick<std::string>({"a", "b", workQueue, topicName});
  Letter letter = newLetter();
  letter.persistent = !dice_.oneIn(6);
  if (name != topicName && dice_.oneIn(4)) letter.priority = static_cast<int>(dice_.below(10));
  if (name == workQueue) letter.group = dice_.pick({"g1", "g2", "g3"});
  if (name == dedupQueue && dice_.oneIn(5)) letter.dedupId = std::to_string(dice_.below(dedupIdCount));

  const Timestamp now = node_.broker.now();
  Held held{.number = letter.number, .persistent = letter.persistent, .confirmsModel = history_.models.size()};
  if (dice_.oneIn(8)) {
    letter.delay = untilFreeMoment(now);
    held.due = now + letter.delay;
  }
  if (letter.size <= largestExpiringBytes && dice_.oneIn(8)) {
    letter.timeToLive = untilFreeMoment(now + letter.delay);
    held.expiry = now + letter.delay + letter.timeToLive;
  }
  draft.sends.push_back(draft.keep(letter.envelope(name == topicName ? topic(name) : queue(name), now)));

  if (!letter.dedupId.empty() && !draft.model.dedupIds.insert(letter.dedupId).second) return;
  for (const std::string& backlog : name == topicName ? draft.model.subscriptions : std::set{name}) {
    draft.model.backlogs[backlog].push_back(held);
  }
}

void Workload::addGroupChange(Draft& draft, const std::string& group) {
  using Kind = GroupChange::Kind;
  const Kind kind = dice_.pick(
      {Kind::Set, Kind::Set, Kind::Set, Kind::Erase, Kind::Clear, Kind::Schedule, Kind::Schedule, Kind::Cancel});
  const std::string_view key = dice_.pick({"x", "y"});
  const std::string path = group + "/" + std::string(key);
  std::vector<Held>& timers = draft.model.backlogs[timersBacklog];
  std::string data;
  if (kind == Kind::Set) Value(++draft.model.state[path]).appendTo(data);
  if (kind == Kind::Erase) draft.model.state.erase(path);
  if (kind == Kind::Clear)
    std::erase_if(draft.model.state, [&](const auto& set) { return set.first.starts_with(group); });
  if (kind == Kind::Schedule || kind == Kind::Cancel) {
    std::erase_if(timers, [&](const Held& timer) { return timer.timerKey == path; });
  }
  if (kind == Kind::Schedule) {
    Letter letter = newLetter();
    letter.timerDelay = Duration(dice_.pick({1, 100, 60'000}));
    data = letter.envelope(queue(workQueue), node_.broker.now());
    timers.push_back({.number = letter.number, .timerKey = path, .confirmsModel = history_.models.size()});
  }
  draft.changes.push_back({kind, key, draft.keep(data)});
}

bool Workload::commit(broker::Client& client, Draft& draft) {
  const broker::CommitResult result = client.commit({.sends = draft.sends,
                                                     .acknowledgements = draft.acknowledgements,
                                                     .group = draft.group,
                                                     .changes = draft.changes});
  if (result.status != broker::CommitResult::Status::Committed) {
    if (result.status == broker::CommitResult::Status::Full) ++coverage_.refusals;
    return false;
  }
  model_ = std::move(draft.model);
  record(result.ticket);
  return true;
}

void Workload::send() {
  Draft draft{model_};
  for (int count = dice_.pick({1, 1, 2, 5}); count > 0; --count) addSend(draft);
  commit(*client_, draft);
}

void Workload::toggleConsumer() {
  const auto backlog = dice_.pick<std::string>({"a", "b", workQueue, workQueue, "s1", "s2"});
  if (readers_.contains(backlog)) {
    if (dice_.oneIn(3)) close(backlog);
    return;
  }
  Reader& reader = readers_[backlog];
  reader.consumer = (backlog == workQueue ? handler_ : client_)->consume(consumerOptions(backlog), reader.inbox);
  reader.consumer->setWindow(dice_.pick({1, 4, 20}), 1);
  if (isSubscription(backlog) && model_.subscriptions.insert(backlog).second) record(reader.consumer->opened());
}

void Workload::close(const std::string& backlog) {
  Reader& reader = readers_.at(backlog);
  for (const Inbox::Item& item : reader.inbox.items) reader.consumer->release(item.tag, broker::Consumer::Seen::Yes);
  readers_.erase(backlog);
}

void Workload::disconnect() {
  while (!readers_.empty()) close(std::string(readers_.begin()->first));
}

void Workload::handleDelivery() {
  std::vector<std::string> busy;
  for (const auto& [name, reader] : readers_) {
    if (!reader.inbox.items.empty()) busy.push_back(name);
  }
  if (busy.empty()) return;
  const std::string& name = busy[dice_.below(busy.size())];
  Reader& reader = readers_.at(name);
  const auto item = reader.inbox.items.begin() + static_cast<std::ptrdiff_t>(dice_.below(reader.inbox.items.size()));
  const std::string& backlog = item->timer ? timersBacklog : name;
  if (dice_.oneIn(4) ? fail(backlog, reader, *item) : complete(backlog, reader, *item)) {
    reader.inbox.items.erase(item);
    --reader.noted;
  }
}

bool Workload::complete(const std::string& backlog, Reader& reader, const Inbox::Item& item) {
  Draft draft{model_, {{reader.consumer.get(), item.tag}}, item.group};
  draft.model.take(backlog, item.number);
  for (int count = dice_.pick({0, 0, 1, 2}); count > 0; --count) addSend(draft);
  const bool handled = backlog == workQueue || backlog == timersBacklog;
  for (int count = handled ? dice_.pick({0, 1, 3}) : 0; count > 0; --count) addGroupChange(draft, item.group);
  return commit(handled ? *handler_ : *client_, draft);
}

// With no room the broker would put off a dead letter to a moment that the model cannot know.
bool Workload::hasRoomForDeadLetter() {
  return node_.engine.room(largestLetterBytes + 1000, true, broker::Claimant::Reserve) == broker::Room::Available;
}

bool Workload::fail(const std::string& backlog, Reader& reader, const Inbox::Item& item) {
  if (!hasRoomForDeadLetter()) return false;
  const bool rejected = dice_.oneIn(5);
  const Ticket ticket =
      rejected ? reader.consumer->reject(item.tag, "no") : reader.consumer->fail(item.tag, "no").ticket;
  if (rejected || ++model_.find(backlog, item.number).attempts == consumerOptions(backlog).retry.attempts) {
    model_.move(backlog, item.number, deadQueueOf(backlog));
  }
  record(ticket);
  return true;
}

void Workload::unsubscribe(const std::string& name) {
  if (readers_.contains(name)) close(name);
  if (model_.subscriptions.erase(name) == 0) return;
  model_.backlogs.erase(name);
  record(client_->unsubscribe(clientId, name));
}

void Workload::purge(const std::string& queueName, std::uint64_t oneIn) {
  const auto scan = client_->scan(queue(queueName), "", broker::Scan::Action::Purge);
  // A scan waits at a message that is not synced yet, so this one may be left unfinished.
  for (std::size_t steps = model_.backlogs[queueName].size(); steps > 0; --steps) {
    bool taken = false;
    const broker::Scan::Progress& progress = scan->step(1, [&](const roost_message& message) {
      taken = dice_.oneIn(oneIn);
      if (taken) model_.take(queueName, numberOf(message));
      return taken;
    });
    if (taken) record(progress.ticket);
  }
}

void Workload::replay(const std::string& origin, std::uint64_t oneIn) {
  const std::string deadQueue = deadQueueOf(origin);
  const bool originIsGone = isSubscription(origin) && !model_.subscriptions.contains(origin);
  const auto scan = client_->scan(queue(deadQueue), "", broker::Scan::Action::Replay);
  std::uint64_t skipped = 0;
  for (std::size_t steps = model_.backlogs[deadQueue].size(); steps > 0; --steps) {
    std::optional<int> chosen;
    const broker::Scan::Progress& progress = scan->step(1, [&](const roost_message& message) {
      if (dice_.oneIn(oneIn)) chosen = numberOf(message);
      return chosen.has_value();
    });
    if (!chosen) continue;
    if (std::exchange(skipped, progress.skipped) != progress.skipped) {
      if (originIsGone || progress.whySkipped == node_.engine.whyFull()) continue;
      throw std::runtime_error("a replay was refused: " + progress.whySkipped);
    }
    if (originIsGone) throw std::runtime_error("a dead letter was replayed to a subscription that is gone");
    model_.move(deadQueue, *chosen, origin).confirmsModel = history_.models.size();
    history_.delivered.erase({origin, *chosen});
    record(progress.ticket);
    ++coverage_.replayed;
  }
}

void Workload::purgeEverything() {
  disconnect();
  node_.broker.setTime(std::min(node_.broker.now(), nextAlarm().time - Duration(1)));  // so that none rings unseen
  node_.settle();
  for (const std::string& name : std::set(model_.subscriptions)) unsubscribe(name);
  for (const auto& [name, messages] : std::map(model_.backlogs)) {
    if (name != timersBacklog && !messages.empty()) purge(name, 1);
  }
}

}  // namespace roost::simulation
