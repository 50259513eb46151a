// How a client comes by its consumers, subscriptions and scans.
#include "broker/backlog_scan.hpp"
#include "broker/browser.hpp"
#include "broker/names.hpp"
#include "broker/party.hpp"
#include "broker/subscriber.hpp"

namespace roost::broker {
namespace {

using Cause = Refusal::Cause;

selector::Selector parseSelector(std::string_view text, bool stringsConvert) {
  try {
    return selector::Selector(text, stringsConvert);
  } catch (const selector::SyntaxError& error) {
    throw Refusal(Cause::InvalidSelector, error.what());
  }
}

Destination composite(const std::vector<Destination>& parts) {
  if (parts.size() == 1) return parts.front();
  std::string name;
  for (const Destination& part : parts) {
    name += (name.empty() ? "" : ",") + (part.kind() == parts.front().kind() ? part.name() : part.toString());
  }
  return {parts.front().kind(), name};
}

void requireInactive(const Backlog& subscription) {
  if (subscription.subscriber == nullptr) return;
  throw Refusal(Cause::InUse, "the durable subscription \"" + subscription.name + "\" is in use");
}

}  // namespace

std::unique_ptr<Consumer> Party::consume(const ConsumerOptions& options, Receiver& receiver) {
  std::vector<Destination> queues;
  std::vector<Destination> topics;
  for (Destination& member : members(options.destination)) {
    member.isTemporary() ? requireOwn(member) : require(&Rights::receive, "receive from", member);
    (member.isQueue() ? queues : topics).push_back(std::move(member));
  }
  const selector::Selector selector = parseSelector(options.selector, options.stringsConvert);
  if (options.browser) {
    if (!topics.empty()) throw Refusal(Cause::InvalidDestination, "only a queue can be browsed, not a topic");
    return std::make_unique<Browser>(core_, existingQueues(queues), selector, receiver);
  }
  if (!options.subscription.empty() && (!queues.empty() || std::ranges::any_of(topics, &Destination::isTemporary))) {
    throw Refusal(Cause::InvalidDestination, "a durable subscription needs a topic that is not temporary");
  }
  if (handler_ != nullptr && handler_->consumer != nullptr) {
    throw Refusal(Cause::InUse, "handler " + options_.handler + " is already bound");
  }

  try {
    std::shared_ptr<Feed> feed = feedFor(options, queues, selector, topics.empty() && handler_ == nullptr);
    Backlog* subscription = topics.empty() ? nullptr : &subscribe(options, std::move(topics), selector);
    if (subscription != nullptr) feed->addPrivate(*subscription);
    if (handler_ != nullptr) {
      handler_->boundTo = options.destination;
      feed->addPrivate(*handler_->timers);
    }
    return std::make_unique<Subscriber>(core_, *this, std::move(feed), subscription, options, receiver);
  } catch (const Refusal&) {
    core_.ledger.commit();
    throw;
  }
}

std::vector<Backlog*> Party::existingQueues(const std::vector<Destination>& parts) {
  std::vector<Backlog*> found;
  for (const Destination& part : parts) {
    const std::vector<Backlog*> matches = part.isTemporary()
                                              ? std::vector{core_.directory.findQueue(part.kind(), part.name())}
                                              : core_.directory.queuesMatching(part.name());
    for (Backlog* match : matches) {
      if (parts.size() == 1 || std::ranges::count(found, match) == 0) found.push_back(match);
    }
  }
  return found;
}

std::shared_ptr<Feed> Party::feedFor(const ConsumerOptions& options, const std::vector<Destination>& queues,
                                     selector::Selector selector, bool shared) {
  std::string key = options.destination.toString();
  if (!selector.matchesAll()) key += (options.stringsConvert ? "\n1" : "\n0") + options.selector;
  if (const auto found = core_.sharedFeeds.find(key); shared && found != core_.sharedFeeds.end()) {
    return found->second.lock();
  }
  auto feed = std::make_shared<Feed>(core_, options, std::move(selector), handler_ != nullptr);
  for (const Destination& queue : queues) feed->addQueues(queue);
  if (shared) feed->share(std::move(key), feed);
  return feed;
}

Backlog& Party::subscribe(const ConsumerOptions& options, std::vector<Destination> topics,
                          selector::Selector selector) {
  const bool durable = handler_ != nullptr ? options.durable : !options.subscription.empty();
  const std::string& name = handler_ != nullptr ? handler_->timers->name : options.subscription;
  const Destination destination = composite(topics);
  Backlog* subscription = durable ? resumableSubscription(options, destination, name) : nullptr;
  if (subscription != nullptr) {
    core_.directory.withdraw(*subscription);
  } else {
    core_.directory.checkRoom();
    subscription = &core_.directory.create(Backlog::Kind::Subscription, {}, durable);
  }
  subscription->destination = destination;
  subscription->topics = std::move(topics);
  subscription->name = name;
  if (durable && handler_ == nullptr) subscription->clientId = options_.clientId;
  subscription->user = options_.user;
  subscription->selectorText = options.selector;
  subscription->selector = std::move(selector);
  subscription->stringsConvert = options.stringsConvert;
  subscription->noLocal = options.noLocal;
  core_.directory.enroll(*subscription);
  if (durable) {
    if (handler_ != nullptr) handler_->timers->ensureSaved(core_.ledger);
    subscription->save(core_.ledger);
  }
  return *subscription;
}

// JMS replaces a subscription that is asked for differently, backlog and all. A handler's keeps its backlog.
Backlog* Party::resumableSubscription(const ConsumerOptions& options, const Destination& destination,
                                      std::string_view name) {
  if (handler_ != nullptr) return core_.directory.findSubscription("", name);
  if (options_.clientId.empty()) throw Refusal(Cause::InvalidClientId, "a durable subscription needs a client id");
  checkName(name, "a subscription's name");
  Backlog* existing = core_.directory.findSubscription(options_.clientId, name);
  if (existing == nullptr) return nullptr;
  if (options_.rights && existing->user != options_.user) {
    throw Refusal(Cause::Forbidden, "the durable subscription \"" + existing->name + "\" belongs to another user");
  }
  requireInactive(*existing);
  if (existing->destination == destination && existing->selectorText == options.selector &&
      existing->noLocal == options.noLocal) {
    return existing;
  }
  core_.directory.discard(*existing);
  return nullptr;
}

Ticket Party::unsubscribe(std::string_view clientId, std::string_view name) {
  Backlog* subscription = core_.directory.findSubscription(clientId, name);
  if (subscription == nullptr) {
    throw Refusal(Cause::InvalidDestination,
                  "there is no durable subscription \"" + std::string(name) + "\"" +
                      (clientId.empty() ? "" : " of client \"" + std::string(clientId) + "\""));
  }
  if (clientId.empty() || subscription->user != options_.user) {
    for (const Destination& topic : subscription->topics)
      require(&Rights::admin, "remove others' subscriptions to", topic);
  }
  requireInactive(*subscription);
  HandlerData* owner = clientId.empty() ? core_.handlers.find(name) : nullptr;
  core_.directory.discard(*subscription);
  if (owner != nullptr) core_.handlers.dropIfUnused(*owner);
  return core_.ledger.commit();
}

std::unique_ptr<Scan> Party::scan(const Destination& destination, std::string_view selector, Scan::Action action) {
  std::vector<Destination> queues;
  std::vector<Destination> topics;
  for (Destination& member : members(destination)) {
    const bool mayLook = member.isQueue() && has(&Rights::receive, member.kind(), member.name());
    if (member.isTemporary()) {
      if (options_.rights || !core_.temporaries.contains(member)) requireOwn(member);
    } else if (action != Scan::Action::Look || !mayLook) {
      require(&Rights::admin, action == Scan::Action::Look ? "browse" : "administer", member);
    }
    if (action == Scan::Action::Replay && (member.isTopic() || !member.name().starts_with(dead::queuePrefix))) {
      throw Refusal(Cause::InvalidDestination,
                    member.toString() + " is not a dead-letter queue; those begin with DLQ.");
    }
    (member.isQueue() ? queues : topics).push_back(std::move(member));
  }
  std::vector<Backlog*> backlogs = existingQueues(queues);
  if (!topics.empty()) {
    const auto isCovered = [&](const Destination& topic) { return covers(topics, topic.kind(), topic.name()); };
    for (Backlog* subscription : core_.directory.durableSubscriptions()) {
      if (std::ranges::all_of(subscription->topics, isCovered)) backlogs.push_back(subscription);
    }
  }
  return std::make_unique<BacklogScan>(core_, backlogs, parseSelector(selector, false), action, options_.rights);
}

}  // namespace roost::broker
