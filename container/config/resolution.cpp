// Merges a descriptor over what a library declares.
#include "config/descriptor.hpp"
#include "config/section.hpp"
#include "wire/utf8.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace roost::config {
namespace {

constexpr std::uint32_t maxPool = 4096;
constexpr std::size_t maxNameBytes = 200;

// The name becomes part of a dead-letter queue's, where these characters would mean a wildcard or a composite.
bool isHandlerName(std::string_view name) {
  const auto isReserved = [](unsigned char letter) {
    return letter < ' ' || letter == '*' || letter == '>' || letter == ',';
  };
  return !name.empty() && name.size() <= maxNameBytes && wire::isUtf8(name) && std::ranges::none_of(name, isReserved);
}

Destination sourceOf(const Declaration& declaration) {
  if (!declaration.queue.empty() && !declaration.topic.empty()) {
    throw std::invalid_argument("has both a queue and a topic");
  }
  const bool isTopic = !declaration.topic.empty();
  const DestinationKind kind = isTopic ? DestinationKind::Topic : DestinationKind::Queue;
  Destination source = Destination::parse(isTopic ? declaration.topic : declaration.queue, kind);
  if (source.name().empty()) {
    throw std::invalid_argument("has no queue or topic: name one in ROOST_HANDLER or in the library's descriptor");
  }
  if (source.kind() != kind) {
    throw std::invalid_argument(fmt::format("names {} as its {}", source.toString(), isTopic ? "topic" : "queue"));
  }
  return source;
}

bool hasSource(const Declaration& declaration) { return !declaration.queue.empty() || !declaration.topic.empty(); }

Handler merge(const Declaration& declared, const Descriptor::Entry& entry) {
  const Declaration& overrides = entry.overrides;
  Handler handler = entry.handler;
  if (!isHandlerName(handler.name)) {
    throw std::invalid_argument(
        fmt::format("needs a name of 1 to {} bytes with no control character, comma, * or >", maxNameBytes));
  }
  handler.source = sourceOf(hasSource(overrides) ? overrides : declared);
  handler.selector = entry.clearsSelector || !overrides.selector.empty() ? overrides.selector : declared.selector;
  handler.groupBy = entry.clearsGroupBy || !overrides.groupBy.empty() ? overrides.groupBy : declared.groupBy;
  if (declared.pool != 0) handler.pool = declared.pool;
  if (overrides.pool != 0) handler.pool = overrides.pool;
  handler.ordered = overrides.ordered.value_or(declared.ordered.value_or(handler.pool == 1));
  handler.retry.attempts = overrides.attempts.value_or(declared.attempts.value_or(handler.retry.attempts));
  if (handler.pool > maxPool) throw std::invalid_argument(fmt::format("has a pool above the limit of {}", maxPool));
  return handler;
}

/// The descriptor's entries, and an empty one for each declared handler that it does not mention.
std::vector<Descriptor::Entry> entriesFor(const std::vector<Declaration>& declared, const Descriptor& descriptor) {
  std::vector<Descriptor::Entry> entries;
  for (const Declaration& declaration : declared) {
    const auto accountsForIt = [&](const Descriptor::Entry& entry) {
      return entry.handler.name == declaration.name ||
             (entry.handler.use == declaration.name && !hasSource(declaration));
    };
    if (std::ranges::any_of(descriptor.entries, accountsForIt)) continue;
    entries.push_back({.handler = {.name = declaration.name, .use = declaration.name}});
  }
  entries.insert(entries.end(), descriptor.entries.begin(), descriptor.entries.end());
  std::erase_if(entries, [](const Descriptor::Entry& entry) { return !entry.enabled; });
  return entries;
}

}  // namespace

std::vector<Handler> resolveHandlers(const std::vector<Declaration>& declared, const Descriptor& descriptor) {
  if (declared.empty()) throw Error({"the library declares no handler: add ROOST_HANDLER to it"});
  std::vector<std::string> faults;
  std::vector<std::string_view> classes;
  for (const Declaration& declaration : declared) {
    if (std::ranges::contains(classes, declaration.name)) {
      faults.push_back(fmt::format("the library declares two handlers named \"{}\"", declaration.name));
    }
    classes.push_back(declaration.name);
  }

  const std::vector<Descriptor::Entry> entries = entriesFor(declared, descriptor);
  std::set<std::string_view> claimed;
  for (const Descriptor::Entry& entry : entries) claimed.insert(entry.handler.name);
  std::vector<Handler> handlers;
  for (const Descriptor::Entry& entry : entries) {
    const Handler& wanted = entry.handler;
    const std::string place = entry.place.empty() ? "" : entry.place + ": ";
    const auto declaration = std::ranges::find(declared, wanted.use, &Declaration::name);
    if (declaration == declared.end()) {
      faults.push_back(fmt::format("{}the library declares no handler \"{}\"{}", place, wanted.use,
                                   suggestion(wanted.use, classes)));
      continue;
    }
    try {
      if (!wanted.renamedFrom.empty() && !claimed.insert(wanted.renamedFrom).second) {
        throw std::invalid_argument(fmt::format("is renamed from \"{}\", which is still in use", wanted.renamedFrom));
      }
      handlers.push_back(merge(*declaration, entry));
    } catch (const std::invalid_argument& error) {
      faults.push_back(fmt::format("{}handler \"{}\" {}", place, wanted.name, error.what()));
    }
  }
  if (entries.empty()) faults.emplace_back("the descriptor disables every handler; undeploy the library instead");
  if (!faults.empty()) throw Error(std::move(faults));
  return handlers;
}

}  // namespace roost::config
