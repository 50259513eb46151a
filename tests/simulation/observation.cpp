#include "simulation/observation.hpp"

#include <roost/collections.hpp>
#include <roost/message.hpp>

namespace roost::simulation {
namespace {

using Action = broker::Scan::Action;

// The second try is what makes sure of a message's attempts: the delivery count also says whether it was seen.
std::vector<Held> drain(Node& node, broker::Client& client, const std::string& backlog, Observation& observation) {
  Inbox inbox;
  broker::ConsumerOptions options = consumerOptions(backlog);
  options.retry.attempts = 0;
  const auto consumer = client.consume(options, inbox);
  consumer->setWindow(1000, 1);

  std::vector<Held> found;
  std::set<int> tried;
  for (node.settle(); !inbox.items.empty(); node.settle()) {
    for (const Inbox::Item& item : std::exchange(inbox.items, {})) {
      if (!tried.insert(item.number).second) {
        consumer->acknowledge(item.tag);
        continue;
      }
      if (item.redelivered) observation.redelivered.emplace(item.timer ? timersBacklog : backlog, item.number);
      const Held held{item.number, consumer->fail(item.tag, "", Duration::zero()).attempts - 1};
      (item.timer ? observation.model.backlogs[timersBacklog] : found).push_back(held);
    }
  }
  return found;
}

/// Oldest first, without attempts. Priorities and groups change the order of delivery, so the order comes from here.
std::vector<Held> list(broker::Client& client, const std::string& backlog, Observation& observation) {
  const Destination destination = consumerOptions(backlog).destination;
  std::set<int> due;
  walk(client, destination, Action::Look,
       [&](const roost_message& message) { return due.insert(numberOf(message)).second; });

  std::vector<Held> listed;
  // Only a purge is shown delayed messages. This one chooses nothing.
  walk(client, destination, Action::Purge, [&](const roost_message& message) {
    Held& held = listed.emplace_back(Held{numberOf(message)});
    if (!due.contains(held.number)) held.due = Timestamp();
    if (message.expiration_ms == 0) return false;
    held.expiry = Timestamp(Duration(message.expiration_ms));
    if (message.delivery_count > 1) observation.redelivered.emplace(backlog, held.number);  // it will not be delivered
    return false;
  });
  return listed;
}

/// Takes what has expired since it was listed out of the dead-letter queue, where it shows its attempts.
void collectExpired(broker::Client& client, const std::string& backlog, std::vector<Held>& listed) {
  auto missing = std::ranges::count_if(listed, [](const Held& held) { return held.expiry != never; });
  if (missing == 0) return;
  walk(client, queue(deadQueueOf(backlog)), Action::Purge, [&](const roost_message& raw) {
    const Message letter(raw);
    const auto held = std::ranges::find(listed, numberOf(raw), &Held::number);
    if (held == listed.end() || letter.property<std::string>(broker::dead::reason) != "expired") return false;
    held->attempts = letter.property<int>(broker::dead::attempts).value();
    --missing;
    return true;
  });
  if (missing != 0) throw std::runtime_error("what expired in " + backlog + " is not what was dead-lettered");
}

void collectDelivered(const std::string& backlog, std::vector<Held> delivered, std::vector<Held>& listed) {
  const auto mismatch = [&] { return std::runtime_error(backlog + " delivers not what it shows"); };
  for (Held& held : listed) {
    if (held.expiry != never) continue;
    const auto found = std::ranges::find(delivered, held.number, &Held::number);
    if (found == delivered.end()) throw mismatch();
    if (isSubscription(backlog) && !held.isDelayed() && found != delivered.begin()) throw mismatch();
    held.attempts = found->attempts;
    delivered.erase(found);
  }
  if (!delivered.empty()) throw mismatch();
}

void observeState(const broker::Broker& broker, Model& model) {
  std::size_t position = 0;
  for (const std::string& group : broker.stateGroups(handlerName, position, 1000)) {
    std::string map;
    broker.readState(handlerName, group, map);
    for (const Field& field : MapView(map)) model.state[group + "/" + std::string(field.name)] = field.value.as<int>();
  }
  model.paused = broker.isPaused(handlerName);
}

void observeDedupIds(Node& node, broker::Client& client, Model& model) {
  for (int number = 0; number < dedupIdCount; ++number) {
    const Letter probe{.number = number, .dedupId = std::to_string(number)};
    while (client.send(probe.envelope(queue(dedupQueue), node.broker.now())).status !=
           broker::CommitResult::Status::Committed) {
      node.settle();
    }
    model.dedupIds.insert(probe.dedupId);
  }
  node.settle();
  for (const int accepted : browse(client, dedupQueue)) model.dedupIds.erase(std::to_string(accepted));
}

}  // namespace

Observation observe(const FaultyDisk& disk, Timestamp now) {
  FaultyDisk copy;
  disk.copySyncedTo(copy);
  Node node(copy, {}, now + std::chrono::minutes(5));
  const auto client = node.connect({.clientId = clientId});
  const auto handler = node.connect({.handler = handlerName});
  const broker::Report report = node.broker.report();

  Observation observation;
  observeState(node.broker, observation.model);

  // No alarm rings before the node's first turn, so this is what was on the disk.
  std::map<std::string, std::vector<Held>> listed{{workQueue, {}}};
  for (const broker::QueueReport& queue : report.queues) {
    const std::string& name = queue.destination.name();
    if (queue.backlog.depth > 0) listed[name] = list(*client, name, observation);
  }
  for (const broker::SubscriptionReport& subscription : report.subscriptions) {
    observation.model.subscriptions.insert(subscription.name);
    listed[subscription.name] = list(*client, subscription.name, observation);
  }

  node.settle();
  for (auto& [name, messages] : listed) collectExpired(*client, name, messages);
  for (auto& [name, messages] : listed) {
    collectDelivered(name, drain(node, name == workQueue ? *handler : *client, name, observation), messages);
  }
  observation.model.backlogs.merge(listed);
  observeDedupIds(node, *client, observation.model);
  observation.model = observation.model.durablePart();
  return observation;
}

}  // namespace roost::simulation
