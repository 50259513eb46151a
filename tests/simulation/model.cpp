#include "simulation/model.hpp"

#include <fmt/core.h>

namespace roost::simulation {

Model Model::durablePart() const {
  Model durable = *this;
  for (auto& [name, messages] : durable.backlogs) {
    std::erase_if(messages, [](const Held& held) { return !held.persistent; });
    for (Held& held : messages) held.confirmsModel = 0;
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

Held& Model::move(const std::string& from, int number, const std::string& to) {
  const bool persistent = take(from, number).persistent;
  return backlogs[to].emplace_back(Held{.number = number, .persistent = persistent});
}

void Model::ringAlarm(const std::string& backlog, int number, std::size_t confirmsModel) {
  if (!find(backlog, number).isDelayed()) {
    move(backlog, number, deadQueueOf(backlog));
    return;
  }
  Held held = take(backlog, number);
  held.due = never;
  held.confirmsModel = confirmsModel;
  backlogs[backlog].push_back(held);
}

std::string Model::toString() const {
  std::string text = paused ? "paused; " : "";
  for (const auto& [name, messages] : backlogs) {
    text += name + ":";
    for (const Held& held : messages) {
      text += fmt::format(" {}/{}{}{}", held.number, held.attempts, held.isDelayed() ? "(delayed)" : "",
                          held.expiry != never ? "(expires)" : "");
    }
    text += "; ";
  }
  for (const std::string& name : subscriptions) text += "subscription " + name + "; ";
  for (const auto& [key, value] : state) text += fmt::format("{}={}; ", key, value);
  for (const std::string& id : dedupIds) text += "dedup " + id + "; ";
  return text;
}

std::string deadQueueOf(const std::string& backlog) {
  if (backlog == timersBacklog) return "DLQ." + handlerName + ".timers";
  return isSubscription(backlog) ? "DLQ." + topicName + "." + backlog : "DLQ." + backlog;
}

// A subscription is also to a topic of its own, to which nothing is sent, so that a scan can name it alone.
broker::ConsumerOptions consumerOptions(const std::string& backlog) {
  const bool subscription = isSubscription(backlog);
  return {.destination = subscription ? topic(topicName + "," + backlog) : queue(backlog),
          .subscription = subscription ? backlog : "",
          .retry = {.attempts = 3, .delay = Duration(50)}};
}

}  // namespace roost::simulation
