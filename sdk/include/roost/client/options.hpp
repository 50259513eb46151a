// The client's settings. Plain values, meant for designated initializers.
#pragma once

#include <roost/message.hpp>

#include <optional>
#include <string>

namespace roost::client {

/// Paths of PEM files, for ssl:// URLs. The broker's certificate and host name are always verified.
struct TlsOptions {
  std::string caFile{};  ///< trusted in place of the system's authorities
  std::string certificateFile{};
  std::string keyFile{};  ///< by default, certificateFile
};

struct ConnectionOptions {
  std::string user{};
  std::string password{};
  /// Names this client's durable subscriptions. Only one connection at a time may have it.
  std::string clientId{};
  TlsOptions tls{};
  /// For one attempt to connect and log in; also the longest that closing waits for the broker.
  Duration timeout = std::chrono::seconds(15);
  /// How often a message is given to a consumer that rolls back before it becomes a dead letter. 0 for unlimited.
  int attempts = 7;
  /// How long such a consumer pauses first.
  Duration retryDelay = std::chrono::seconds(1);
};

enum class SessionMode {
  AutoAcknowledge,        ///< as receive() or the listener returns
  DupsOkAcknowledge,      ///< the same: acknowledgements are batched in either mode
  ClientAcknowledge,      ///< by Session::acknowledge()
  IndividualAcknowledge,  ///< by Consumer::acknowledge(message)
  Transacted              ///< by Session::commit(), together with the session's sends
};

/// What a producer gives to messages that do not choose for themselves.
struct ProducerOptions {
  bool persistent = true;
  int priority = defaultPriority;
  Duration timeToLive{0};
};

struct ConsumerOptions {
  std::string selector{};
  /// How many messages the broker sends ahead; by default 1,000 from a queue and 10,000 from a topic.
  /// With 0, each receive asks for one.
  std::optional<int> prefetch{};
  /// Leaves out what this connection published.
  bool noLocal = false;
  /// Takes all of a queue's messages for as long as it is the first such consumer.
  bool exclusive = false;
};

}  // namespace roost::client
