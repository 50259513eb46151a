#include "client/socket.hpp"

#include <roost/client/error.hpp>

#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <system_error>

namespace roost::client {
namespace {

[[noreturn]] void fail(int code) { throw Error(Error::Cause::Disconnected, std::generic_category().message(code)); }

void awaitOrThrow(int descriptor, short events, Waiter& waiter, Instant deadline) {
  switch (waiter.wait(descriptor, events, deadline)) {
    case Waiter::Result::Ready: return;
    case Waiter::Result::Interrupted: throw Error(Error::Cause::Closed, "the connection is closed");
    case Waiter::Result::TimedOut: throw Error(Error::Cause::Disconnected, "no answer in time");
  }
}

// Connecting through /proc lifts the limit of 107 bytes on a socket's path.
FileDescriptor connectUnix(const std::string& path, Instant deadline) {
  FileDescriptor file(::open(path.c_str(), O_PATH | O_CLOEXEC));
  struct stat status{};
  if (file && ::fstat(file.get(), &status) == 0 && S_ISDIR(status.st_mode)) {
    const int inHome = ::openat(file.get(), "roost.sock", O_PATH | O_CLOEXEC);
    if (inHome < 0) fail(errno);
    file = FileDescriptor(inHome);
  }
  if (!file) fail(errno);
  sockaddr_un address{.sun_family = AF_UNIX};
  ("/proc/self/fd/" + std::to_string(file.get())).copy(address.sun_path, sizeof address.sun_path - 1);

  // Only a blocking Unix socket waits for room in the listener's backlog.
  FileDescriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const timeval patience{.tv_sec =
                             std::chrono::duration_cast<std::chrono::seconds>(deadline - Clock::now()).count() + 1};
  if (!socket || ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0 ||
      TEMP_FAILURE_RETRY(::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address)) != 0 ||
      ::fcntl(socket.get(), F_SETFL, O_NONBLOCK) != 0) {
    fail(errno);
  }
  return socket;
}

FileDescriptor connectAddress(const addrinfo& address, Waiter& waiter, Instant deadline) {
  FileDescriptor socket(::socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!socket || (::connect(socket.get(), address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS)) {
    fail(errno);
  }
  awaitOrThrow(socket.get(), POLLOUT, waiter, deadline);
  int code = 0;
  socklen_t size = sizeof code;
  ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &code, &size);
  if (code != 0) fail(code);
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return socket;
}

FileDescriptor connectTcp(const Endpoint& endpoint, Waiter& waiter, Instant deadline) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = ::getaddrinfo(endpoint.host.c_str(), endpoint.port.c_str(), &hints, &found); code != 0) {
    throw Error(Error::Cause::Disconnected, ::gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, ::freeaddrinfo);
  for (const addrinfo* address = found;; address = address->ai_next) {
    const bool last = address->ai_next == nullptr;
    try {
      // An address that stays silent leaves time for the next.
      return connectAddress(*address, waiter, last ? deadline : deadline - (deadline - Clock::now()) / 2);
    } catch (const Error& error) {
      if (last || error.cause() == Error::Cause::Closed) throw;
    }
  }
}

std::size_t moved(ssize_t result) {
  if (result < 0 && errno != EAGAIN && errno != EINTR) fail(errno);
  return result < 0 ? 0 : std::size_t(result);
}

}  // namespace

std::unique_ptr<Socket> Socket::connect(const Endpoint& endpoint, const TlsOptions& tls, Waiter& waiter,
                                        Instant deadline) {
  if (endpoint.scheme == Endpoint::Scheme::Unix) return std::make_unique<Socket>(connectUnix(endpoint.host, deadline));
  FileDescriptor plain = connectTcp(endpoint, waiter, deadline);
  if (endpoint.scheme == Endpoint::Scheme::Tls) return startTls(std::move(plain), endpoint.host, tls, waiter, deadline);
  return std::make_unique<Socket>(std::move(plain));
}

std::size_t Socket::read(std::span<char> space) {
  const ssize_t result = ::recv(descriptor(), space.data(), space.size(), 0);
  if (result == 0) throw Error(Error::Cause::Disconnected, "the broker closed the connection");
  return moved(result);
}

std::size_t Socket::write(std::string_view bytes) {
  return moved(::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
}

void Socket::await(short events, Waiter& waiter, Instant deadline) const {
  awaitOrThrow(descriptor(), events, waiter, deadline);
}

}  // namespace roost::client
