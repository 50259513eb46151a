// Plays fuzzer input to a conversation, while a client of each protocol subscribes to everything.
#pragma once

#include "../protocols/memory_server.hpp"
#include "openwire/negotiation.hpp"

namespace roost::protocols {

inline std::string stompLogin() { return std::string("CONNECT\naccept-version:1.2\nclient-id:s\n\n") + '\0'; }

/// It ends with a consumer of every queue and topic.
inline std::string openWireLogin(std::string_view id) {
  std::string bytes;
  openwire::appendOffer({}, bytes);
  const auto add = [&](const openwire::Command& command) { openwire::encode(command, openwire::newestVersion, bytes); };
  add(openwire::ConnectionInfo{.connectionId = {id}, .clientId = id, .failoverReconnect = true});
  add(openwire::ConsumerInfo{.destination = {ROOST_QUEUE, detail::borrow(">,topic://>")}, .prefetch = 2});
  return bytes;
}

/// The first byte chooses whether `login` comes first, and how the rest is cut up.
inline void converse(MemoryServer::Peer& (MemoryServer::*open)(), std::string_view login, std::string_view input) {
  if (input.empty()) return;
  const auto choices = detail::take<std::uint8_t>(input);
  MemoryServer server({.messageBytes = 64 << 10, .perDestination = {{queue("s"), 256}}});
  server.openWire().write(openWireLogin("other"));
  server.stomp().write(std::string("CONNECT\n\n") + '\0' + "SUBSCRIBE\ndestination:/queue/q,/topic/>\n\n" + '\0');
  MemoryServer::Peer& peer = (server.*open)();
  if ((choices & 1) != 0) peer.write(login);
  const std::size_t piece = std::size_t{1} << (choices >> 4);
  while (!input.empty()) {
    server.storage.syncs = (choices & 2) != 0;
    peer.write(detail::take(input, std::min(piece, input.size())));
    server.storage.unsynced.clear();
  }
  server.advance(std::chrono::seconds(2));
  if ((choices & 4) != 0) peer.conversation->endOfInput();
  server.run();
}

}  // namespace roost::protocols
