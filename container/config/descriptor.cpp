#include "config/descriptor.hpp"

#include "broker/retry_rules.hpp"
#include "config/section.hpp"
#include "config/units.hpp"

#include <fmt/core.h>
#include <roost/collections.hpp>

#include <charconv>

namespace roost::config {
namespace {

Setting asSetting(const Node& node) {
  if (std::optional<Secret> secret = secretIn(node)) return {std::move(*secret)};
  return std::visit(
      []<class T>(const T& value) -> Setting {
        if constexpr (std::same_as<T, Node::Table>) {
          Settings members;
          for (const auto& [key, member] : value) members.push_back({key, asSetting(member)});
          return {std::move(members)};
        } else if constexpr (std::same_as<T, Node::Array>) {
          std::vector<Setting> items;
          for (const Node& item : value) items.push_back(asSetting(item));
          return {std::move(items)};
        } else {
          return {value};
        }
      },
      node.value);
}

void appendSetting(const Setting& setting, const std::filesystem::path& home, std::string& output) {
  std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::same_as<T, Settings>) {
          Value(ValueType::Map, encodeSettings(value, home)).appendTo(output);
        } else if constexpr (std::same_as<T, std::vector<Setting>>) {
          std::string items;
          for (const Setting& item : value) appendSetting(item, home, items);
          Value(ValueType::List, items).appendTo(output);
        } else if constexpr (std::same_as<T, Secret>) {
          Value(value.read(home)).appendTo(output);
        } else {
          Value(value).appendTo(output);
        }
      },
      setting.value);
}

std::uint32_t asAttempts(const Node& node) {
  const auto* text = node.as<std::string>();
  if (text == nullptr) return asCount(node);
  if (*text != "unlimited") throw std::invalid_argument(R"(expected a number or "unlimited")");
  return 0;
}

RateLimit asRateLimit(const Node& node) {
  const auto* text = node.as<std::string>();
  if (text == nullptr) return {.calls = asCount(node)};
  RateLimit limit;
  const char* end = text->data() + text->size();
  const std::string rest(std::from_chars(text->data(), end, limit.calls).ptr, end);
  if (limit.calls == 0 || !rest.starts_with('/')) {
    throw std::invalid_argument(R"(expected calls a second, or a rate such as "100/s" or "20/5m")");
  }
  const bool isCounted = rest.find_first_of("0123456789") == 1;
  limit.period = asPositiveDuration(Node{(isCounted ? "" : "1") + rest.substr(1)});
  return limit;
}

void readOverrides(Section& section, Descriptor::Entry& entry) {
  Declaration& overrides = entry.overrides;
  section.read("queue", overrides.queue, asName);
  section.read("topic", overrides.topic, asName);
  section.read("selector", overrides.selector, asText);
  section.read("pool", overrides.pool, asCount);
  section.read("ordered", overrides.ordered, asBool);
  section.read("group_by", overrides.groupBy, asText);
  section.read("attempts", overrides.attempts, asAttempts);
  entry.clearsSelector = section.has("selector") && overrides.selector.empty();
  entry.clearsGroupBy = section.has("group_by") && overrides.groupBy.empty();
  if (section.has("queue") && section.has("topic"))
    section.refuse("topic", "a handler has a queue or a topic, not both");
}

void readRetry(Section& section, broker::RetryPolicy& retry) {
  std::optional<Duration> delay;
  std::optional<Duration> delayMax;
  section.read("retry_delay", delay, asDuration);
  section.read("retry_delay_max", delayMax, asDuration);
  if (!broker::setDelays(retry, delay, delayMax)) {
    section.refuse("retry_delay_max", "retry_delay_max is shorter than retry_delay");
  }
}

Descriptor::Entry readEntry(const std::string& name, Section& section) {
  Descriptor::Entry entry{.place = section.place(), .handler = {.name = name, .use = name}};
  Handler& handler = entry.handler;
  readOverrides(section, entry);
  readRetry(section, handler.retry);
  section.read("enabled", entry.enabled, asBool);
  section.read("use", handler.use, asName);
  section.read("timeout", handler.timeout, asPositiveDuration);
  section.read("start_timeout", handler.startTimeout, asPositiveDuration);
  section.read("idle_timeout", handler.idleTimeout, asPositiveDuration);
  section.read("durable", handler.durable, asBool);
  section.read("renamed_from", handler.renamedFrom, asName);
  section.read("state_ttl", handler.stateTtl, asPositiveDuration);
  section.read("rate_limit", handler.rateLimit, asRateLimit);
  section.read("suspend_after", handler.suspendAfter, asCount);
  section.read("provider", handler.provider, asName);
  if (handler.provider == "embedded") handler.provider.clear();
  section.table("settings", [&](Section& settings) {
    settings.withEach(
        [&](const std::string& key, const Node& value) { handler.settings.push_back({key, asSetting(value)}); });
  });
  section.table("destinations", [&](Section& destinations) {
    destinations.withEach(
        [&](const std::string& key, const Node& value) { handler.destinations[key] = asDestination(value); });
  });
  return entry;
}

}  // namespace

std::string encodeSettings(const Settings& settings, const std::filesystem::path& home) {
  std::string map;
  for (const auto& [key, setting] : settings) {
    try {
      std::string encoded;
      appendSetting(setting, home, encoded);
      std::string_view value = encoded;
      Field{key, Value::decode(value)}.appendTo(map);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("setting \"{}\": {}", key, error.what()));
    }
  }
  return map;
}

Descriptor parseDescriptor(std::string_view text, const std::string& name) {
  Descriptor descriptor;
  Section::readDocument(text, name, [&](Section& root) {
    root.read("memory_limit", descriptor.memoryLimit, asSize);
    root.namedTables("handler", [&](const std::string& handler, Section& section) {
      descriptor.entries.push_back(readEntry(handler, section));
    });
  });
  return descriptor;
}

}  // namespace roost::config
