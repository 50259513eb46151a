// roost.toml as validated values. For any thread.
#pragma once

#include "broker/types.hpp"
#include "config/error.hpp"
#include "config/secret.hpp"

#include <map>

namespace roost::config {

enum class Protocol { OpenWire, Stomp, Http };

/// PEM files, as absolute paths.
struct Tls {
  std::filesystem::path certificate;
  std::filesystem::path key;
  bool operator==(const Tls&) const = default;
};

/// One beyond loopback has TLS unless the file says `plain = true`.
struct Listener {
  Protocol protocol = Protocol::OpenWire;
  std::string host;  // an IPv4 or IPv6 address, without brackets
  std::uint16_t port = 0;
  std::optional<Tls> tls;
  bool operator==(const Listener&) const = default;
};

struct Limits {
  broker::Limits broker;  // with each [destination."pattern"] max_size
  std::uint64_t memory = 256 << 20;
  std::uint64_t disk = 0;  // 0 for what the file system has, less a reserve
  Duration drainTimeout = std::chrono::seconds(30);
  std::size_t connections = 20'000;
  Duration handshakeTimeout = std::chrono::seconds(10);
};

struct Log {
  enum class Format { Text, Json };
  enum class Level { Debug, Info, Warning, Error };
  Format format = Format::Text;
  Level level = Level::Info;
};

struct Provider {
  enum class Kind { ActiveMq, RabbitMq };
  Kind kind = Kind::ActiveMq;  // from the URL's scheme
  std::string url;
  std::string user;
  Secret password;
  std::filesystem::path caFile;  // absolute; empty for the system's authorities
  bool operator==(const Provider&) const = default;
};

/// Forwards `from` to `to`. Exactly one end names a provider; the other is the embedded broker.
struct Bridge {
  Destination from;
  Destination to;
  std::string fromProvider;
  std::string toProvider;
  std::string selector;
  bool operator==(const Bridge&) const = default;
};

struct Configuration {
  std::vector<Listener> listeners;
  bool anonymous = false;   // only with every messaging listener on loopback
  std::string socketGroup;  // may use the Unix socket besides its owner; empty for none
  Limits limits;
  Log log;
  std::map<std::string, Provider> providers;
  std::map<std::string, Bridge> bridges;

  /// Each key that the file sets, as a dotted path, with its value as written. See `changes`.
  std::map<std::string, std::string> written;
};

/// Reads HOME/roost.toml; without one, gives the defaults. Throws Error.
Configuration loadConfiguration(const std::filesystem::path& home);

struct Change {
  std::string key;   // "limits.memory"
  std::string text;  // for the log, with no password in it: `limits.memory: "256MiB" -> "1GiB"`
};

std::vector<Change> changes(const Configuration& before, const Configuration& after);

}  // namespace roost::config
