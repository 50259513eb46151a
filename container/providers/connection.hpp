// What Roost asks of an external broker, whatever its protocol: fetch messages, and commit units of work.
#pragma once

#include "client/waiting.hpp"
#include "config/configuration.hpp"

#include <memory>
#include <optional>
#include <vector>

namespace roost::providers {

/// What a connection consumes. Connections that give the same name share the messages of a topic.
struct Subscription {
  std::string name;
  Destination source;
  std::string selector;
  bool exclusive = false;
};

struct Fetched {
  std::uint64_t number = 0;  // counted from 1 on each connection
  std::string envelope;
  std::uint32_t deliveryCount = 1;
};

/// Sends that belong together. On a connection that has a subscription, it also consumes the message of its number.
struct Unit {
  std::uint64_t number = 0;
  std::vector<std::string> sends;
  bool keepsIds = false;  // they are messages passed on, not new ones
};

struct Outcome {
  enum class Kind {
    Committed,
    Failed,  // its message is not consumed
    Refused  // the same, and trying again would not help
  };
  std::uint64_t number = 0;
  Kind kind = Kind::Committed;
  std::string reason;
};

struct Traffic {
  std::vector<Fetched> fetched;
  std::vector<Outcome> outcomes;
};

/// For one thread, which it may block. An exception ends its use: the broker takes back what was fetched, and a unit
/// with no outcome may have gone either way.
class Connection {
 public:
  virtual ~Connection() = default;

  /// About how many fetched messages may be unconsumed. It starts at zero.
  virtual void setPrefetch(std::uint32_t count) = 0;

  /// Units are carried out in order, and each gets one outcome.
  virtual void submit(Unit unit) = 0;
  virtual bool hasUnfinished() const = 0;

  /// Writes, waits for input or an interruption, and adds what came to `traffic`. Keeps up the heart-beats.
  virtual void exchange(client::Waiter& waiter, Traffic& traffic) = 0;

  virtual void sayGoodbye(client::Waiter& waiter) = 0;
};

/// One [provider.NAME]. It never changes, so any thread may use it.
class Connector {
 public:
  virtual ~Connector() = default;

  /// Throws, saying why, if this broker could never serve it.
  virtual void check(const Subscription& subscription) const = 0;

  /// One for each node, fit for the log.
  virtual const std::vector<std::string>& addresses() const = 0;

  /// Makes one attempt, which blocks.
  virtual std::unique_ptr<Connection> connect(std::size_t node, const std::optional<Subscription>& subscription,
                                              client::Waiter& waiter) const = 0;
};

inline constexpr Duration connectTimeout = std::chrono::seconds(10);

/// Each throws std::invalid_argument for a malformed URL.
std::shared_ptr<const Connector> makeActiveMqConnector(const config::Provider&, const std::filesystem::path& home);
std::shared_ptr<const Connector> makeRabbitMqConnector(const config::Provider&, const std::filesystem::path& home);

inline std::shared_ptr<const Connector> makeConnector(const config::Provider& settings,
                                                      const std::filesystem::path& home) {
  const bool isRabbitMq = settings.kind == config::Provider::Kind::RabbitMq;
  return isRabbitMq ? makeRabbitMqConnector(settings, home) : makeActiveMqConnector(settings, home);
}

}  // namespace roost::providers
