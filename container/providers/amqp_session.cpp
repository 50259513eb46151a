#include "providers/amqp_session.hpp"

#include "providers/connection.hpp"

#include <amqp_ssl_socket.h>
#include <amqp_tcp_socket.h>
#include <openssl/ssl.h>

namespace roost::providers {
namespace {

constexpr amqp_channel_t declaringChannel = 2;
constexpr timeval connectPatience{std::chrono::duration_cast<std::chrono::seconds>(connectTimeout).count(), 0};
constexpr timeval callPatience{60, 0};  // a quorum queue may have to elect a leader first

amqp_table_entry_t capability(std::string_view name) {
  return {amqpBytes(name), {AMQP_FIELD_KIND_BOOLEAN, {.boolean = 1}}};
}

amqp_table_entry_t textEntry(std::string_view name, std::string_view text) {
  return {amqpBytes(name), {AMQP_FIELD_KIND_UTF8, {.bytes = amqpBytes(text)}}};
}

}  // namespace

AmqpNode AmqpNode::parse(std::string url) {
  amqp_connection_info parts{};
  // The error leaves the URL out, as it may hold a password.
  if (amqp_parse_url(url.data(), &parts) != AMQP_STATUS_OK) {
    throw std::invalid_argument("write the url as amqp://HOST:PORT/VHOST or amqps://..., with commas between nodes");
  }
  return {parts.host, parts.port, parts.ssl != 0, *parts.vhost != '\0' ? parts.vhost : "/", parts.user, parts.password};
}

AmqpSession::AmqpSession(const AmqpNode& node) : state_(amqp_new_connection(), amqp_destroy_connection) {
  if (!state_) throw std::bad_alloc();
  open(node);
  check(amqp_set_rpc_timeout(state(), &callPatience));
  std::array capabilities{capability("consumer_cancel_notify"), capability("authentication_failure_close")};
  std::array client{textEntry("product", "Roost"),
                    amqp_table_entry_t{amqpBytes("capabilities"),
                                       {AMQP_FIELD_KIND_TABLE, {.table = {capabilities.size(), capabilities.data()}}}}};
  const amqp_table_t properties{client.size(), client.data()};
  check(amqp_login_with_properties(state(), node.virtualHost.c_str(), 0, AMQP_DEFAULT_FRAME_SIZE, heartBeat.count(),
                                   &properties, AMQP_SASL_METHOD_PLAIN, node.user.c_str(), node.password.c_str()));
  for (const amqp_channel_t number : {channel, declaringChannel}) {
    amqp_channel_open(state(), number);
    checkLastCall();
  }
}

void AmqpSession::open(const AmqpNode& node) {
  amqp_socket_t* const socket = node.tls ? amqp_ssl_socket_new(state()) : amqp_tcp_socket_new(state());
  if (socket == nullptr) throw std::runtime_error("cannot make a socket");
  if (node.tls) {
    amqp_ssl_socket_set_verify_peer(socket, 1);
    amqp_ssl_socket_set_verify_hostname(socket, 1);
    check(amqp_ssl_socket_set_ssl_versions(socket, AMQP_TLSv1_2, AMQP_TLSvLATEST));
    if (node.caFile.empty()) {
      SSL_CTX_set_default_verify_paths(static_cast<SSL_CTX*>(amqp_ssl_socket_get_context(socket)));
    } else if (amqp_ssl_socket_set_cacert(socket, node.caFile.c_str()) != AMQP_STATUS_OK) {
      throw std::runtime_error("cannot read certificates from " + node.caFile);
    }
  }
  const int status = amqp_socket_open_noblock(socket, node.host.c_str(), node.port, &connectPatience);
  if (status == AMQP_STATUS_SOCKET_ERROR) throw std::runtime_error("cannot connect");
  check(status);
}

void AmqpSession::check(int status) {
  if (status != AMQP_STATUS_OK) throw std::runtime_error(amqp_error_string2(status));
}

void AmqpSession::check(const amqp_rpc_reply_t& reply) {
  if (reply.reply_type == AMQP_RESPONSE_NORMAL) return;
  throw std::runtime_error(reply.reply_type == AMQP_RESPONSE_SERVER_EXCEPTION
                               ? whyClosed(reply.reply)
                               : amqp_error_string2(reply.library_error));
}

std::string AmqpSession::whyClosed(const amqp_method_t& method) {
  switch (method.id) {
    case AMQP_CHANNEL_CLOSE_METHOD:
      return std::string(textOf(static_cast<amqp_channel_close_t*>(method.decoded)->reply_text));
    case AMQP_CONNECTION_CLOSE_METHOD:
      return std::string(textOf(static_cast<amqp_connection_close_t*>(method.decoded)->reply_text));
    default: return "the broker sent an unexpected method";
  }
}

std::optional<std::string> AmqpSession::ensureQueue(std::string_view name) {
  std::uint16_t code = 0;
  // Looking first leaves a queue of another type, or with other arguments, as its owner made it.
  std::optional<std::string> refusal = declare(name, true, code);
  if (code == AMQP_RESOURCE_LOCKED) return std::nullopt;  // it is another connection's own
  return code == AMQP_NOT_FOUND ? declare(name, false, code) : refusal;
}

std::optional<std::string> AmqpSession::declare(std::string_view name, bool passive, std::uint16_t& code) {
  amqp_table_entry_t type = textEntry("x-queue-type", "quorum");
  amqp_queue_declare(state(), declaringChannel, shortString(name, "a queue's name"), passive, 1, 0, 0, {1, &type});
  const amqp_rpc_reply_t reply = amqp_get_rpc_reply(state());
  std::optional<std::string> refusal;
  if (reply.reply_type == AMQP_RESPONSE_SERVER_EXCEPTION && reply.reply.id == AMQP_CHANNEL_CLOSE_METHOD) {
    code = static_cast<amqp_channel_close_t*>(reply.reply.decoded)->reply_code;
    refusal = whyClosed(reply.reply);
    amqp_channel_close_ok_t closed{};
    check(amqp_send_method(state(), declaringChannel, AMQP_CHANNEL_CLOSE_OK_METHOD, &closed));
    amqp_channel_open(state(), declaringChannel);
  }
  checkLastCall();
  return refusal;
}

}  // namespace roost::providers
