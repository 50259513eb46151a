#include "config/configuration.hpp"

#include "config/section.hpp"
#include "platform/files.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace roost::config {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 3> protocolKeys{"openwire", "stomp", "http"};

bool isLoopback(const std::string& host) {
  in6_addr address{};
  if (::inet_pton(AF_INET6, host.c_str(), &address) == 1) return IN6_IS_ADDR_LOOPBACK(&address);
  return host.starts_with("127.");
}

void readAddress(const Node& node, Listener& listener) {
  const std::string text = asText(node);
  const std::size_t colon = std::min(text.rfind(':'), text.size());
  std::string host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (host == "localhost") host = "127.0.0.1";
  const char* end = text.data() + text.size();
  const auto port = std::from_chars(std::min(text.data() + colon + 1, end), end, listener.port);
  in6_addr address{};
  if (::inet_pton(bracketed ? AF_INET6 : AF_INET, host.c_str(), &address) != 1 || port.ec != std::errc() ||
      port.ptr != end) {
    throw std::invalid_argument(
        fmt::format(R"("{}" is not an IP address and port, such as "127.0.0.1:61616" or "[::1]:61616")", text));
  }
  listener.host = host;
}

Listener readListener(Section& listen, const Node& node, Protocol protocol, const fs::path& home) {
  Listener listener{.protocol = protocol};
  bool plain = false;
  if (node.as<Node::Table>() == nullptr) {
    readAddress(node, listener);
  } else {
    listen.enter(node, [&](Section& section) {
      const auto asPath = [&](const Node& value) { return home / asName(value); };
      Tls tls;
      section.with("address", [&](const Node& value) { readAddress(value, listener); });
      section.read("certificate", tls.certificate, asPath);
      section.read("key", tls.key, asPath);
      section.read("plain", plain, asBool);
      if (!section.has("address")) section.refuse("address", "a listener needs an address");
      if (section.has("certificate") != section.has("key")) section.refuse("key", "TLS needs both certificate and key");
      if (section.has("certificate")) listener.tls = tls;
      if (listener.tls && plain) section.refuse("plain", "a listener is either plain or has a certificate");
    });
  }
  if (!listener.host.empty() && !isLoopback(listener.host) && !listener.tls && !plain) {
    throw std::invalid_argument(fmt::format(
        R"({} is beyond loopback, so it needs TLS: write {{ address = "...", certificate = "...", key = "..." }}, )"
        R"(or {{ address = "...", plain = true }} to send passwords and messages unencrypted)",
        listener.host));
  }
  return listener;
}

void readListen(Section& listen, Configuration& configuration, const fs::path& home) {
  for (std::size_t protocol = 0; protocol < protocolKeys.size(); ++protocol) {
    listen.with(protocolKeys.at(protocol), [&](const Node& value) {
      const auto* several = value.as<Node::Array>();
      for (const Node& node : several != nullptr ? std::span(*several) : std::span(&value, 1)) {
        const Listener listener = readListener(listen, node, static_cast<Protocol>(protocol), home);
        if (std::ranges::any_of(configuration.listeners, [&](const Listener& other) {
              return other.port != 0 && other.port == listener.port && other.host == listener.host;
            })) {
          throw std::invalid_argument(fmt::format("another listener has port {}", listener.port));
        }
        if (!listener.host.empty()) configuration.listeners.push_back(listener);
      }
    });
  }
  listen.read("socket_group", configuration.socketGroup, asName);
  listen.read("anonymous", configuration.anonymous, asBool);
  for (const Listener& listener : configuration.listeners) {
    if (!configuration.anonymous || listener.protocol == Protocol::Http || isLoopback(listener.host)) continue;
    listen.refuse("anonymous",
                  fmt::format("anonymous is refused, as the {} listener on {} is beyond loopback",
                              protocolKeys.at(static_cast<std::size_t>(listener.protocol)), listener.host));
  }
}

// A transaction is written as part of one batch of the journal, which has a largest size.
std::uint64_t asBatchPart(const Node& node) {
  const std::uint64_t size = asSize(node);
  if (size > 1 << 30) throw std::invalid_argument("must be at most 1GiB");
  return size;
}

void readLimits(Section& section, Limits& limits) {
  section.read("memory", limits.memory, asSize);
  section.read("disk", limits.disk, asSize);
  section.read("drain_timeout", limits.drainTimeout, asDuration);
  section.read("connections", limits.connections, asCount);
  section.read("handshake_timeout", limits.handshakeTimeout, asPositiveDuration);

  broker::Limits& broker = limits.broker;
  section.read("message_size", broker.messageBytes, asBatchPart);
  section.read("header_size", broker.headerBytes, asBatchPart);
  section.read("messages", broker.messages, asCount);
  section.read("destinations", broker.destinations, asCount);
  broker.transactionBytes = std::max(broker.transactionBytes, broker.messageBytes + broker.headerBytes);
  section.read("transaction_size", broker.transactionBytes, asBatchPart);
  broker.openTransactionBytes = std::max(broker.openTransactionBytes, broker.transactionBytes);
  section.read("open_transaction_size", broker.openTransactionBytes, asSize);
  section.read("subscriber_backlog", broker.subscriberBytes, asSize);
  section.read("group_state_size", broker.groupStateBytes, asSize);
  section.read("state_size", broker.stateBytes, asSize);
  section.read("dedup_ids", broker.dedupIds, asCount);
  section.read("dedup_window", broker.dedupWindow, asPositiveDuration);
  section.read("idle_destination", broker.idleDestination, asPositiveDuration);
}

broker::DestinationLimit readDestination(const std::string& pattern, Section& section) {
  broker::DestinationLimit limit{.pattern = asDestination(Node{pattern})};
  section.read("max_size", limit.maxBytes, asSize);
  if (!section.has("max_size")) {
    section.refuse("max_size", R"(max_size is missing (a name with dots needs quotes: [destination."eu.orders"]))");
  }
  return limit;
}

void readLog(Section& section, Log& log) {
  section.read("format", log.format, [](const Node& node) { return Log::Format(asChoice(node, {"text", "json"})); });
  section.read("level", log.level,
               [](const Node& node) { return Log::Level(asChoice(node, {"debug", "info", "warning", "error"})); });
}

Provider readProvider(const std::string& name, Section& section, const fs::path& home) {
  Provider provider;
  section.with("url", [&](const Node& node) {
    provider.url = asText(node);
    const std::string scheme = provider.url.substr(0, provider.url.find(':'));
    if (scheme == "amqp" || scheme == "amqps") {
      provider.kind = Provider::Kind::RabbitMq;
    } else if (scheme != "tcp" && scheme != "ssl" && scheme != "failover") {
      throw std::invalid_argument("must start with tcp://, ssl:// or failover: for ActiveMQ, or amqp:// or amqps://");
    }
  });
  section.read("user", provider.user, asText);
  section.with("password", [&](const Node& node) {
    const std::optional<Secret> secret = secretIn(node);
    if (!secret && node.as<std::string>() == nullptr) {
      throw std::invalid_argument(R"(expected { file = "PATH" }, { env = "NAME" } or a string)");
    }
    provider.password = secret ? *secret : Secret{Secret::Source::Literal, asText(node)};
  });
  section.read("ca_file", provider.caFile, [&](const Node& node) { return home / asName(node); });
  if (!section.has("url")) section.refuse("url", "a provider needs a url");
  if (name == "embedded") section.refuse("", "the provider name \"embedded\" is the built-in broker's");
  return provider;
}

Bridge readBridge(Section& section, const Configuration& configuration) {
  const auto asProvider = [&](const Node& node) {
    std::string name = asName(node);
    if (!configuration.providers.contains(name)) throw std::invalid_argument("there is no [provider." + name + "]");
    return name;
  };
  Bridge bridge;
  section.read("from", bridge.from, asDestination);
  bridge.to = bridge.from;
  section.read("to", bridge.to, asDestination);
  section.read("from_provider", bridge.fromProvider, asProvider);
  section.read("to_provider", bridge.toProvider, asProvider);
  section.read("selector", bridge.selector, asText);
  if (!section.has("from")) section.refuse("from", "a bridge needs a destination in `from`");
  if (section.has("from_provider") == section.has("to_provider")) {
    section.refuse("to_provider", "a bridge needs either from_provider or to_provider");
  }
  return bridge;
}

void flatten(const Node& node, const std::string& path, std::map<std::string, std::string>& written) {
  std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::same_as<T, Node::Table>) {
          for (const auto& [key, member] : value) flatten(member, path.empty() ? key : path + "." + key, written);
        } else if constexpr (std::same_as<T, Node::Array>) {
          for (std::size_t at = 0; at < value.size(); ++at) flatten(value[at], fmt::format("{}.{}", path, at), written);
        } else {
          written[path] = std::same_as<T, std::string> ? fmt::format("\"{}\"", value) : fmt::format("{}", value);
        }
      },
      node.value);
}

}  // namespace

Configuration loadConfiguration(const fs::path& home) {
  const fs::path base = fs::absolute(home);
  const fs::path file = base / "roost.toml";
  Configuration configuration;
  std::string text;
  try {
    if (!fs::exists(fs::symlink_status(file))) return configuration;
    text = platform::readFile(file, maxDocumentBytes);
  } catch (const std::system_error& error) {
    throw Error({error.what()});
  }
  Section::readDocument(text, "roost.toml", [&](Section& root) {
    root.table("listen", [&](Section& section) { readListen(section, configuration, base); });
    root.table("limits", [&](Section& section) { readLimits(section, configuration.limits); });
    root.table("log", [&](Section& section) { readLog(section, configuration.log); });
    root.namedTables("destination", [&](const std::string& pattern, Section& section) {
      configuration.limits.broker.perDestination.push_back(readDestination(pattern, section));
    });
    root.namedTables("provider", [&](const std::string& name, Section& section) {
      configuration.providers[name] = readProvider(name, section, base);
    });
    root.namedTables("bridge", [&](const std::string& name, Section& section) {
      configuration.bridges[name] = readBridge(section, configuration);
    });
    flatten(root.node(), "", configuration.written);
  });
  return configuration;
}

std::vector<Change> changes(const Configuration& before, const Configuration& after) {
  std::map<std::string, std::pair<std::string, std::string>> values;
  for (const auto& [key, value] : before.written) values[key] = {value, "default"};
  for (const auto& [key, value] : after.written) values.try_emplace(key, "default", "").first->second.second = value;
  std::vector<Change> found;
  for (const auto& [key, value] : values) {
    if (value.first == value.second) continue;
    const bool mayHoldPassword = key.ends_with(".password") || key.ends_with(".url");
    found.push_back(
        {key, mayHoldPassword ? key + " changed" : fmt::format("{}: {} -> {}", key, value.first, value.second)});
  }
  return found;
}

}  // namespace roost::config
