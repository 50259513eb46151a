#include "runtime/launch.hpp"

#include "config/units.hpp"
#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "runtime/runtime.hpp"
#include "worker/worker.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <boost/core/demangle.hpp>

#include <algorithm>
#include <charconv>

namespace roost::runtime {
namespace {

std::optional<std::uint32_t> numberIn(std::string_view digits) {
  std::uint32_t number = 0;
  if (std::from_chars(digits.begin(), digits.end(), number).ec != std::errc()) return std::nullopt;
  return number;
}

/// Spells a function as its author did.
std::string abridge(std::string name) {
  constexpr std::pair<std::string_view, std::string_view> spellings[] = {
      {"(anonymous namespace)::", ""},
      {"std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string"},
      {"std::basic_string_view<char, std::char_traits<char> >", "std::string_view"}};
  for (const auto& [full, brief] : spellings) {
    for (std::size_t at = name.find(full); at != name.npos; at = name.find(full, at))
      name.replace(at, full.size(), brief);
  }
  return name;
}

std::vector<std::string> environmentFor(const deployment::Version& version) {
  if (version.preload.empty()) return {};
  // Aborting gives the dead letter a stack trace. The operator's own options come later, and so win.
  const char* const given = std::getenv("ASAN_OPTIONS");
  return {"LD_PRELOAD=" + version.preload,
          fmt::format("ASAN_OPTIONS=abort_on_error=1:detect_leaks=0:{}", given != nullptr ? given : "")};
}

}  // namespace

Launched launchWorker(const deployment::Version& version, int output) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    platform::throwErrno("cannot make a worker's socket");
  }
  platform::FileDescriptor ours(ends[0]);
  const platform::FileDescriptor theirs(ends[1]);
  ::fcntl(ours.get(), F_SETFL, O_NONBLOCK);
  const platform::ChildProcess::Options options{.arguments = {std::string(worker::command), version.library},
                                                .environment = environmentFor(version),
                                                .output = output,
                                                .channel = theirs.get()};
  return {std::make_unique<platform::ChildProcess>(options), std::move(ours)};
}

config::Declaration declarationIn(const ipc::Packet& packet) {
  const std::optional<std::uint32_t> ordered = numberIn(packet[6]);
  return {.name = std::string(packet[0]),
          .queue = std::string(packet[1]),
          .topic = std::string(packet[2]),
          .selector = std::string(packet[3]),
          .pool = numberIn(packet[5]).value_or(0),
          .ordered = ordered ? std::optional(*ordered != 0) : std::nullopt,
          .groupBy = std::string(packet[4]),
          .attempts = numberIn(packet[7])};
}

std::string frameIn(const ipc::Packet& packet) {
  constexpr std::size_t longestName = 300;
  const std::string symbol(packet[0]);
  const std::string function = symbol.starts_with("_Z") ? abridge(boost::core::demangle(symbol.c_str())) : symbol;
  const std::string_view file = packet[1].substr(packet[1].rfind('/') + 1);
  return fmt::format("\n  at {} ({}{}{})", function.empty() ? "?" : function.substr(0, longestName), file,
                     packet[2].empty() ? "" : ":", packet[2]);
}

Duration startTimeoutOf(const config::Handler& settings) {
  return settings.startTimeout.value_or(
      std::clamp<Duration>(settings.timeout, std::chrono::seconds(5), defaultStartTimeout));
}

std::vector<config::Declaration> inspect(const deployment::Version& version) {
  const Launched worker = launchWorker(version, platform::openFile("/dev/null", O_WRONLY).get());
  ipc::sendNotice(worker.socket.get(), ipc::Notice::Load, {version.file.native(), "."});
  ipc::PacketReader reader(worker.socket.get());
  std::vector<config::Declaration> declarations;
  std::string trace;
  for (const platform::Instant end = platform::steadyTime() + defaultStartTimeout; platform::steadyTime() < end;) {
    pollfd readable{.fd = worker.socket.get(), .events = POLLIN};
    ::poll(&readable, 1, 100);
    while (const std::optional<ipc::Packet> packet = reader.next()) {
      if (packet->notice == ipc::Notice::Loaded) return declarations;
      if (packet->notice == ipc::Notice::Failed) throw std::runtime_error(std::string((*packet)[0]));
      if (packet->notice == ipc::Notice::Declared) declarations.push_back(declarationIn(*packet));
      if (packet->notice == ipc::Notice::Frame) trace += frameIn(*packet);
    }
    if (reader.isClosed()) {
      throw std::runtime_error(
          fmt::format("the worker {} while loading {}.so{}", worker.process->reap(), version.library, trace));
    }
  }
  throw std::runtime_error(
      fmt::format("{}.so did not load within {}", version.library, config::formatDuration(defaultStartTimeout)));
}

}  // namespace roost::runtime
