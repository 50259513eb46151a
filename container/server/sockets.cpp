#include "server/sockets.hpp"

#include "platform/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <memory>

namespace roost::server {
namespace {

using platform::FileDescriptor;

constexpr int socketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

bool enable(const FileDescriptor& socket, int level, int option) {
  const int on = 1;
  return ::setsockopt(socket.get(), level, option, &on, sizeof on) == 0;
}

void shareWithGroup(const std::filesystem::path& path, const std::string& name) {
  const group* found = ::getgrnam(name.c_str());  // NOLINT(concurrency-mt-unsafe): nothing else looks up groups
  if (found == nullptr) throw std::runtime_error(fmt::format("listen.socket_group: there is no group \"{}\"", name));
  if (::chown(path.c_str(), static_cast<uid_t>(-1), found->gr_gid) != 0) {
    platform::throwErrno(fmt::format("cannot give {} to the group \"{}\" (is this user in it?)", path.string(), name));
  }
}

}  // namespace

std::string addressText(std::string_view host, std::string_view port) {
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

FileDescriptor listenOnTcp(const std::string& host, std::uint16_t& port) {
  const std::string failure = "cannot listen on " + addressText(host, std::to_string(port));
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    throw std::runtime_error(failure + ": " + ::gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> address(found, ::freeaddrinfo);
  FileDescriptor socket(::socket(address->ai_family, SOCK_STREAM | socketFlags, 0));
  // Accepted sockets inherit the options.
  if (!socket || !enable(socket, SOL_SOCKET, SO_REUSEADDR) || !enable(socket, SOL_SOCKET, SO_KEEPALIVE) ||
      !enable(socket, IPPROTO_TCP, TCP_NODELAY) || ::bind(socket.get(), address->ai_addr, address->ai_addrlen) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket.get(), address->ai_addr, &address->ai_addrlen) != 0) {
    platform::throwErrno(failure);
  }
  port = ntohs(reinterpret_cast<const sockaddr_in*>(address->ai_addr)->sin_port);  // at the same offset for IPv6
  return socket;
}

FileDescriptor listenInHome(const std::filesystem::path& home, const std::string& group) {
  const std::filesystem::path path = home / unixSocketName;
  const std::string failure = "cannot listen on " + path.string();
  // An address holds 107 bytes, and a home's path may be longer.
  const FileDescriptor folder = platform::openFile(home, O_PATH | O_DIRECTORY);
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(address.sun_path, "/proc/self/fd/{}/{}", folder.get(), unixSocketName);

  ::unlink(path.c_str());
  FileDescriptor socket(::socket(AF_UNIX, SOCK_STREAM | socketFlags, 0));
  if (!socket || ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    platform::throwErrno(failure);
  }
  // Nobody can connect before listen, so the mode is never too open.
  if (!group.empty()) shareWithGroup(path, group);
  if (::chmod(path.c_str(), group.empty() ? 0600 : 0660) != 0 || ::listen(socket.get(), SOMAXCONN) != 0) {
    platform::throwErrno(failure);
  }
  return socket;
}

FileDescriptor acceptFrom(int listener, admin::Peer& peer) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  FileDescriptor socket(::accept4(listener, address, &size, socketFlags));
  if (!socket) return socket;
  if (storage.ss_family == AF_UNIX) {
    ucred process{.uid = static_cast<uid_t>(-1)};
    size = sizeof process;
    ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &process, &size);
    peer = {.name = fmt::format("pid {}", process.pid), .account = process.uid};
  } else {
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    ::getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
    peer = {.name = addressText(host.data(), port.data()), .host = host.data()};
  }
  return socket;
}

}  // namespace roost::server
