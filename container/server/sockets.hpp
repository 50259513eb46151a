// Listening sockets. They and what they accept never block. Failures throw, naming the address.
#pragma once

#include "admin/exchange.hpp"
#include "platform/file_descriptor.hpp"

#include <filesystem>

namespace roost::server {

inline constexpr std::string_view unixSocketName = "roost.sock";

/// "127.0.0.1:8161" or "[::1]:8161".
std::string addressText(std::string_view host, std::string_view port);

/// A `port` of zero is replaced by the one that the system picks.
platform::FileDescriptor listenOnTcp(const std::string& host, std::uint16_t& port);

/// Replaces the home's socket. Only its owner may connect, and `group` unless that is empty.
platform::FileDescriptor listenInHome(const std::filesystem::path& home, const std::string& group);

/// Gives no descriptor, and leaves errno, when there is nothing to accept.
platform::FileDescriptor acceptFrom(int listener, admin::Peer& peer);

}  // namespace roost::server
