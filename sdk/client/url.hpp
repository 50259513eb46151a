// Broker URLs, as ActiveMQ writes them. Pure, for any thread.
#pragma once

#include <roost/message.hpp>

#include <string>
#include <vector>

namespace roost::client {

struct Endpoint {
  enum class Scheme { Unix, Tcp, Tls };
  Scheme scheme = Scheme::Tcp;
  std::string host;  // or the path of a Unix socket, or of the home that holds it
  std::string port;
  std::string text;  // for messages
};

struct BrokerUrl {
  static constexpr int unlimited = -1;

  std::vector<Endpoint> endpoints;
  bool failover = false;
  bool randomize = false;
  Duration firstDelay{10};
  Duration longestDelay{5000};
  /// How many times the list is tried again, at the start and after a loss.
  int startupRetries = 0;
  int retries = 0;

  /// Throws std::invalid_argument.
  static BrokerUrl parse(std::string_view text);
};

}  // namespace roost::client
