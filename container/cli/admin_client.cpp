#include "cli/admin_client.hpp"

#include "cli/json_fields.hpp"
#include "cli/terminal.hpp"
#include "platform/clock.hpp"
#include "platform/file_descriptor.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include <array>

namespace roost::cli {
namespace {

platform::FileDescriptor connectTo(const std::filesystem::path& home) {
  platform::FileDescriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  // A socket's path holds only 107 bytes, so it is reached through a descriptor of its folder.
  const platform::FileDescriptor folder(::open(home.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (folder) {
    sockaddr_un address{.sun_family = AF_UNIX};
    fmt::format_to(address.sun_path, "/proc/self/fd/{}/roost.sock", folder.get());
    if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return socket;
  }
  if (errno != ENOENT && errno != ECONNREFUSED) platform::throwErrno("cannot reach " + (home / "roost.sock").string());
  throw NotRunning(fmt::format(
      "no container is running in {}: start one with `roost run`, or name its home with --home", home.string()));
}

// A refusal may close the connection before the request is all sent, and is still there to be read.
void sendRequest(int socket, std::string_view request) {
  for (ssize_t sent = 0; !request.empty() && sent >= 0; request.remove_prefix(std::max<ssize_t>(sent, 0))) {
    sent = ::send(socket, request.data(), request.size(), MSG_NOSIGNAL);
  }
}

std::string readUntilClosed(int socket, std::optional<std::chrono::seconds> patience) {
  const platform::Instant start = platform::steadyTime();
  Progress progress("waiting for the container");
  std::string reply;
  std::array<char, 64 << 10> piece;
  for (pollfd source{socket, POLLIN};;) {
    if (::poll(&source, 1, 250) > 0) {
      const ssize_t size = ::read(socket, piece.data(), piece.size());
      if (size <= 0) return reply;
      reply.append(piece.data(), static_cast<std::size_t>(size));
    } else if (patience && platform::steadyTime() > start + *patience) {
      throw std::runtime_error(fmt::format("the container has not answered for {}s", patience->count()));
    }
    progress.tick();
  }
}

}  // namespace

boost::json::value AdminClient::call(std::string_view method, const std::string& target,
                                     const boost::json::value& body) const {
  const std::string content = body.is_null() ? "" : boost::json::serialize(body);
  const platform::FileDescriptor socket = connectTo(home_);
  sendRequest(socket.get(), fmt::format("{} {} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
                                        "Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
                                        method, target, content.size(), content));
  const std::string reply = readUntilClosed(socket.get(), patience_);

  const std::size_t headersEnd = std::min(reply.find("\r\n\r\n"), reply.size());
  boost::json::error_code malformed;
  boost::json::value answer =
      boost::json::parse(std::string_view(reply).substr(headersEnd), malformed, {}, {.max_depth = 256});
  if (malformed) {
    throw std::runtime_error("the container closed the connection before it had answered; its log may say why");
  }
  if (!reply.starts_with("HTTP/1.1 200")) throw std::runtime_error(textAt(answer, "error"));
  return answer;
}

std::string urlEncoded(std::string_view text) { return boost::urls::encode(text, boost::urls::unreserved_chars); }

}  // namespace roost::cli
