// A logged-in rabbitmq-c connection, with one channel for messages and another for declaring queues, since a refusal
// closes its channel. It blocks, and is for one thread. A failure throws std::runtime_error, and ends its use.
#pragma once

#include "providers/amqp_message.hpp"

#include <optional>

namespace roost::providers {

struct AmqpNode {
  /// Reads `amqp[s]://[USER:PASSWORD@]HOST[:PORT][/VHOST]`. Throws std::invalid_argument.
  static AmqpNode parse(std::string url);

  std::string host;
  int port = 0;
  bool tls = false;
  std::string virtualHost;
  std::string user;
  std::string password;
  std::string caFile;  // empty for the system's authorities
};

class AmqpSession {
 public:
  static constexpr amqp_channel_t channel = 1;
  static constexpr std::chrono::seconds heartBeat{15};

  explicit AmqpSession(const AmqpNode& node);

  amqp_connection_state_t state() const { return state_.get(); }

  /// Throws unless a rabbitmq-c status, a reply, or the last call on the broker was a success.
  static void check(int status);
  static void check(const amqp_rpc_reply_t& reply);
  void checkLastCall() const { check(amqp_get_rpc_reply(state())); }

  /// What a method that closes a channel or the connection gives as the reason.
  static std::string whyClosed(const amqp_method_t& method);

  /// Makes a quorum queue, unless there is a queue of that name. Returns why if the broker will not.
  std::optional<std::string> ensureQueue(std::string_view name);

 private:
  void open(const AmqpNode& node);
  std::optional<std::string> declare(std::string_view name, bool passive, std::uint16_t& code);

  std::unique_ptr<amqp_connection_state_t_, int (*)(amqp_connection_state_t)> state_;
};

}  // namespace roost::providers
