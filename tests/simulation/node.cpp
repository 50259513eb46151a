#include "simulation/node.hpp"

#include "wire/envelope.hpp"

#include <roost/outgoing_message.hpp>

namespace roost::simulation {
namespace {

constexpr int mostTurns = 20'000;

broker::Limits brokerLimits() {
  broker::Limits limits;
  limits.dedupWindow = std::chrono::hours(24 * 365);
  return limits;
}

std::string bodyOf(int number, std::size_t size) {
  const std::string mark = std::to_string(number) + " of " + std::to_string(size) + ";";
  std::string body = mark;
  while (body.size() < size) body += body;
  body.resize(size);
  return body;
}

}  // namespace

Node::Node(platform::Disk& disk, const store::Limits& limits, Timestamp now, const StorageWrapper& wrap,
           std::size_t chunk)
    : engine(disk, limits, {.salt = 0x5a17, .chunkBytes = chunk}),
      wrapper(wrap ? wrap(engine) : nullptr),
      broker(wrapper ? *wrapper : engine, brokerLimits()) {
  engine.recover(broker.contents());
  broker.setTime(now);
}

bool Node::turn() {
  const bool compacting = engine.poll();
  const bool dispatching = broker.dispatch();
  engine.flush();
  return compacting || dispatching;
}

void Node::settle() {
  const auto position = [&] {
    const journal::Progress& progress = engine.journal().progress();
    return std::tuple(engine.journal().end(), progress.synced, progress.start, progress.extent);
  };
  for (int turns = 0, quiet = 0; quiet < 2; ++turns) {
    if (turns == mostTurns) throw std::runtime_error("the broker and store never come to rest");
    const auto before = position();
    const bool writing = engine.journal().writer().work();
    quiet = turn() || writing || position() != before ? 0 : quiet + 1;
  }
}

std::string Letter::envelope(const Destination& destination, Timestamp now) const {
  OutgoingMessage message(MessageKind::Text, bodyOf(number, size));
  message.persistent(persistent).priority(priority).group(group).dedupId(dedupId);
  if (delay != Duration::zero()) message.delay(delay);
  if (timeToLive != Duration::zero()) message.timeToLive(timeToLive);
  if (timerDelay) message.type("timer").delay(*timerDelay);
  const std::string id = std::to_string(number);
  roost_message raw = message.raw();
  raw.id = detail::borrow(id);
  raw.destination = destination.raw();
  wire::stamp(raw, now);
  return wire::makeEnvelope(raw);
}

int numberOf(const roost_message& message) {
  const int number = std::stoi(std::string(detail::view(message.id)));
  if (detail::view(message.body) != bodyOf(number, message.body.size)) {
    throw std::runtime_error("the body of message " + std::to_string(number) + " has changed");
  }
  return number;
}

void Inbox::onDelivery(const broker::Delivery& delivery) {
  const roost_message message = wire::readEnvelope(delivery.envelope);
  const bool dead = detail::view(message.destination.name).starts_with(broker::dead::queuePrefix);
  items.push_back({delivery.tag, numberOf(message), message.type.size != 0 && !dead, delivery.deliveryCount > 1,
                   std::string(delivery.group)});
}

void walk(broker::Client& client, const Destination& destination, broker::Scan::Action action,
          const broker::Scan::Visitor& visit) {
  const auto scan = client.scan(destination, "", action);
  while (!scan->step(1000, visit).done) {
  }
}

std::vector<int> browse(broker::Client& client, const std::string& queueName) {
  std::vector<int> numbers;
  walk(client, queue(queueName), broker::Scan::Action::Look, [&](const roost_message& message) {
    numbers.push_back(numberOf(message));
    return true;
  });
  return numbers;
}

}  // namespace roost::simulation
