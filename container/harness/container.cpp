#include <roost/testing.hpp>

#include "broker/memory_storage.hpp"
#include "harness/deployed_handler.hpp"
#include "harness/recorder.hpp"
#include "wire/envelope.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <random>

namespace roost::testing {
namespace {

constexpr Timestamp startOfTest = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1);
constexpr std::size_t mostCallsAtOnce = 200'000;

roost_entry* load(const std::string& library) {
  const std::string path = library.contains('/') ? library : "./" + library;
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<roost_entry*>(dlsym(handle, ROOST_ENTRY_NAME));
}

KeptMessage keep(std::string envelope, std::uint32_t deliveryCount = 1) {
  const auto kept = std::make_shared<std::pair<std::string, roost_message>>(std::move(envelope), roost_message{});
  kept->second = wire::readEnvelope(kept->first);
  kept->second.delivery_count = deliveryCount;
  return KeptMessage(std::shared_ptr<const roost_message>(kept, &kept->second));
}

}  // namespace

std::string KeptMessage::reason() const { return property<std::string>(broker::dead::reason).value_or(""); }

struct Container::Parts {
  explicit Parts(std::vector<host::Declaration> declared) : declarations(std::move(declared)) {
    broker.setTime(startOfTest);
    client = broker.connect({.name = "test"}, events);
  }

  void run() {
    for (std::size_t calls = 0, before = 1; calls != before;) {
      if (calls > mostCallsAtOnce) throw std::runtime_error("the handlers never come to rest: is there a loop?");
      before = calls;
      while (broker.dispatch() || broker.wantsDispatch()) continue;
      for (auto& [name, handler] : handlers) calls += handler->step(sent) ? 1 : 0;
    }
  }

  Timestamp nextStop(Timestamp end) const {
    Timestamp next = std::min(end, broker.nextDeadline().value_or(end));
    for (const auto& [name, handler] : handlers) {
      if (handler->suspension()) next = std::min(next, handler->suspension()->probeAt.value_or(end));
    }
    return std::max(next, broker.now() + Duration(1));
  }

  void scanDeadLetters(broker::Scan::Action action, const broker::Scan::Visitor& visitor) {
    for (const broker::QueueReport& entry : broker.report().queues) {
      if (!entry.destination.name().starts_with(broker::dead::queuePrefix)) continue;
      const auto scan = client->scan(entry.destination, "", action);
      while (!scan->step(1000, visitor).done) continue;
    }
  }

  std::vector<host::Declaration> declarations;
  harness::Recorder recorder;
  broker::MemoryStorage storage;
  broker::Broker broker{storage, {}};
  broker::ClientEvents events;
  std::unique_ptr<broker::Client> client;
  std::map<std::string, std::unique_ptr<harness::DeployedHandler>> handlers;
  std::vector<std::string> sent;
  // Unique between runs, since a SqlHandler's database may outlive the test.
  std::string idPrefix = "ID:test-" + std::to_string(std::random_device()()) + ":1:1:";
  std::uint64_t lastId = 0;
};

Container::Container(const std::string& library) : Container(load(library)) {}

Container::Container(roost_entry* entry) {
  try {
    parts_ = std::make_unique<Parts>(host::readPlugin(entry));
  } catch (const host::PluginError& error) {
    throw std::runtime_error(std::string("the code under test ") + error.what());
  }
}

Container::~Container() = default;

void Container::deploy(const std::string& handler, const Options& options) {
  const std::string& used = options.use.empty() ? handler : options.use;
  const auto declared = std::ranges::find(parts_->declarations, used, &host::Declaration::name);
  if (declared == parts_->declarations.end()) {
    std::string known;
    for (const host::Declaration& other : parts_->declarations) known += " \"" + other.name + '"';
    throw std::invalid_argument("no handler is declared as \"" + used + "\"; there are:" + known);
  }
  auto next = std::make_unique<harness::DeployedHandler>(parts_->broker, parts_->recorder, handler, *declared, options);
  undeploy(handler);
  next->start();
  parts_->handlers[handler] = std::move(next);
  parts_->run();
}

void Container::undeploy(const std::string& handler) { parts_->handlers.erase(handler); }

std::string Container::send(const Address& destination, const OutgoingMessage& message) {
  std::string id = parts_->idPrefix + std::to_string(++parts_->lastId);
  roost_message raw = message.raw();
  raw.destination = destination.raw();
  raw.id = detail::borrow(id);
  wire::stamp(raw, now());
  const broker::CommitResult result = parts_->client->send(wire::makeEnvelope(raw));
  if (result.status != broker::CommitResult::Status::Committed) throw std::runtime_error(result.reason);
  parts_->run();
  return id;
}

void Container::advance(AnyDuration duration) {
  if (duration.milliseconds() < 0) throw std::invalid_argument("the clock cannot go back");
  for (const Timestamp end = now() + Duration(duration); now() < end;) {
    parts_->broker.setTime(parts_->nextStop(end));
    parts_->run();
  }
}

Timestamp Container::now() const { return parts_->broker.now(); }

std::vector<KeptMessage> Container::sent(const Address& destination) const {
  std::vector<KeptMessage> messages;
  for (const std::string& envelope : parts_->sent) {
    if (Destination(wire::readEnvelope(envelope).destination) == destination) messages.push_back(keep(envelope));
  }
  return messages;
}

std::vector<std::string> Container::sentTexts(const Address& destination) const {
  std::vector<std::string> texts;
  for (const KeptMessage& message : sent(destination)) texts.emplace_back(message.text());
  return texts;
}

std::vector<KeptMessage> Container::receive(const Address& queue) {
  if (queue.isTopic()) throw std::invalid_argument("a topic holds nothing to receive; use sent()");
  harness::Inbox inbox;
  const auto consumer = parts_->client->consume({.destination = queue}, inbox);
  consumer->setWindow(UINT32_MAX);
  parts_->run();
  std::vector<KeptMessage> messages;
  for (harness::Inbox::Item& item : inbox.items) {
    consumer->acknowledge(item.tag);
    messages.push_back(keep(std::move(item.envelope), item.deliveryCount));
  }
  return messages;
}

std::vector<KeptMessage> Container::deadLetters() {
  std::vector<KeptMessage> messages;
  parts_->scanDeadLetters(broker::Scan::Action::Look, [&](const roost_message& message) {
    messages.push_back(keep(wire::makeEnvelope(message)));
    return true;
  });
  return messages;
}

void Container::replayDeadLetters() {
  parts_->scanDeadLetters(broker::Scan::Action::Replay, {});
  parts_->run();
}

std::string Container::encodedState(std::string_view handler, std::string_view group) const {
  std::string encoded;
  parts_->broker.readState(handler, group, encoded);
  return encoded;
}

std::optional<std::string> Container::suspension(const std::string& handler) const {
  const auto found = parts_->handlers.find(handler);
  if (found == parts_->handlers.end()) throw std::invalid_argument("\"" + handler + "\" is not deployed");
  const auto& suspension = found->second->suspension();
  return suspension ? std::optional(suspension->reason) : std::nullopt;
}

std::uint64_t Container::counter(std::string_view handler, std::string_view name) const {
  return parts_->recorder.counter(handler, name);
}

std::vector<std::string> Container::log() const { return parts_->recorder.lines(); }

void Container::requestStop() { parts_->recorder.requestStop(); }

}  // namespace roost::testing
