#include "simulation/model.hpp"

#include <roost/collections.hpp>

#include <fmt/core.h>

namespace roost::simulation {
namespace {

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

// Priorities and groups change the order of delivery, so the queue's own order comes from browsing.
void observeQueue(Node& node, broker::Client& client, const std::string& name, Observation& observation) {
  const std::vector<int> order = browse(client, name);
  Model delivered{.backlogs = {{name, drain(node, client, name, observation)}}};
  if (delivered.backlogs[name].size() != order.size()) throw std::runtime_error(name + " delivers not what it shows");
  for (const int number : order) observation.model.backlogs[name].push_back(delivered.find(name, number));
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

Model Model::durablePart() const {
  Model durable = *this;
  for (auto& [name, messages] : durable.backlogs) {
    std::erase_if(messages, [](const Held& held) { return !held.persistent; });
    if (name == timersBacklog) std::ranges::sort(messages, {}, &Held::number);
  }
  std::erase_if(durable.backlogs, [](const auto& backlog) { return backlog.second.empty(); });
  return durable;
}

Held& Model::find(const std::string& backlog, int number) {
  std::vector<Held>& messages = backlogs[backlog];
  const auto found = std::ranges::find(messages, number, &Held::number);
  if (found == messages.end()) throw std::runtime_error(fmt::format("{} should not hold message {}", backlog, number));
  return *found;
}

Held Model::take(const std::string& backlog, int number) {
  Held held = find(backlog, number);
  std::erase(backlogs[backlog], held);
  return held;
}

std::string Model::toString() const {
  std::string text = paused ? "paused; " : "";
  for (const auto& [name, messages] : backlogs) {
    text += name + ":";
    for (const Held& held : messages) text += fmt::format(" {}/{}", held.number, held.attempts);
    text += "; ";
  }
  for (const std::string& name : subscriptions) text += "subscription " + name + "; ";
  for (const auto& [key, value] : state) text += fmt::format("{}={}; ", key, value);
  for (const std::string& id : dedupIds) text += "dedup " + id + "; ";
  return text;
}

broker::ConsumerOptions consumerOptions(const std::string& backlog) {
  const bool subscription = backlog.starts_with('s');
  return {.destination = subscription ? topic(topicName) : queue(backlog),
          .subscription = subscription ? backlog : "",
          .retry = {.attempts = 3, .delay = Duration(50)}};
}

Observation observe(const FaultyDisk& disk, Timestamp now) {
  FaultyDisk copy;
  disk.copySyncedTo(copy);
  Node node(copy, {}, now + std::chrono::minutes(5));
  const auto client = node.connect({.clientId = clientId});
  const auto handler = node.connect({.handler = handlerName});
  const broker::Report report = node.broker.report();

  Observation observation;
  observeState(node.broker, observation.model);
  observeQueue(node, *handler, workQueue, observation);
  for (const broker::QueueReport& queue : report.queues) {
    const std::string& name = queue.destination.name();
    if (name != workQueue && queue.backlog.depth > 0) observeQueue(node, *client, name, observation);
  }
  for (const broker::SubscriptionReport& subscription : report.subscriptions) {
    observation.model.subscriptions.insert(subscription.name);
    observation.model.backlogs[subscription.name] = drain(node, *client, subscription.name, observation);
  }
  observeDedupIds(node, *client, observation.model);
  observation.model = observation.model.durablePart();
  return observation;
}

}  // namespace roost::simulation
