#include "worker/worker.hpp"

#include "platform/process.hpp"
#include "worker/loader.hpp"
#include "worker/pool.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

namespace roost::worker {
namespace {

/// Skips static destructors: the plugin's own threads may still be running.
[[noreturn]] void leave(int status) {
  std::fflush(nullptr);
#ifdef __SANITIZE_ADDRESS__
  __lsan_do_leak_check();  // which _exit would skip
#endif
  ::_exit(status);
}

ipc::Packet expect(ipc::PacketReader& reader, ipc::Notice notice) {
  std::optional<ipc::Packet> packet = reader.next();
  if (!packet) leave(EXIT_SUCCESS);
  if (packet->notice != notice) throw std::runtime_error(std::string((*packet)[0]));
  return std::move(*packet);
}

template <class Number>
std::string decimal(const std::optional<Number>& number) {
  return number ? std::to_string(*number) : std::string();
}

void declare(int socket, const std::vector<host::Declaration>& declarations) {
  for (const host::Declaration& each : declarations) {
    ipc::sendNotice(socket, ipc::Notice::Declared,
                    {each.name, each.queue, each.topic, each.selector, each.groupBy, decimal(each.pool),
                     decimal(each.ordered), decimal(each.attempts)});
  }
  ipc::sendNotice(socket, ipc::Notice::Loaded);
}

std::vector<ipc::PoolSetup> readSetup(int memory, off_t offset) {
  struct stat facts{};
  if (::fstat(memory, &facts) != 0) platform::throwErrno("cannot measure the shared memory");
  std::string bytes(static_cast<std::size_t>(facts.st_size - offset), '\0');
  if (::pread(memory, bytes.data(), bytes.size(), offset) != std::ssize(bytes)) {
    platform::throwErrno("cannot read the handlers' setup");
  }
  return ipc::decodeSetup(bytes);
}

[[noreturn]] void serve(Uplink uplink) {
  // Outside the try block: after a failure, waiting for the other handlers' constructors would be of no use.
  std::vector<host::Declaration> declarations;
  std::vector<std::unique_ptr<Pool>> pools;
  try {
    ipc::PacketReader reader(uplink.socket);
    const ipc::Packet load = expect(reader, ipc::Notice::Load);
    if (::chdir(load.fields.at(1).c_str()) != 0) platform::throwErrno("cannot enter " + load.fields[1]);
    declarations = loadPlugin(load.fields[0]);
    interceptExit();
    declare(uplink.socket, declarations);

    ipc::Packet start = expect(reader, ipc::Notice::Start);
    const int memory = start.descriptors.at(0).get();
    uplink.wakeup = start.descriptors.at(1).release();
    for (const ipc::PoolSetup& setup : readSetup(memory, std::stoll(start.fields.at(0)))) {
      const auto declaration = std::ranges::find(declarations, setup.use, &host::Declaration::name);
      pools.push_back(std::make_unique<Pool>(setup, *declaration, memory, uplink));
      pools.back()->awaitFirstInstance();
    }
    start.descriptors.clear();
    interceptExit();
    ipc::sendNotice(uplink.socket, ipc::Notice::Ready);
    if (uplink.foreground) std::fputs("Taking messages in this process; Ctrl-C hands them back.\n", stderr);

    if (const std::optional<ipc::Packet> refusal = reader.next()) throw std::runtime_error(std::string((*refusal)[0]));
    for (const auto& pool : pools) pool->close();
    pools.clear();
  } catch (const std::exception& error) {
    ipc::sendNotice(uplink.socket, ipc::Notice::Failed, {error.what()});
    if (uplink.foreground) std::fprintf(stderr, "roost: %s\n", error.what());
    leave(EXIT_FAILURE);
  }
  leave(EXIT_SUCCESS);
}

void dieWithContainer(int socket) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ucred container{};
  socklen_t size = sizeof container;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &container, &size) != 0) {
    std::fputs("roost: only the container starts workers\n", stderr);
    leave(EXIT_FAILURE);
  }
  if (::getppid() != container.pid) leave(EXIT_FAILURE);  // it died before the line above could take effect
}

/// The container decides when a worker stops, even if a signal goes to every process of the service. Unlike SIG_IGN,
/// a handler is not inherited by programs that the plugin runs.
void shrugOffStopSignals() {
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGPIPE}) std::signal(signal, [](int) {});
}

}  // namespace

void run() {
  constexpr int socket = platform::ChildProcess::channelDescriptor;
  dieWithContainer(socket);
  shrugOffStopSignals();
  ::fcntl(socket, F_SETFD, FD_CLOEXEC);
  ::prctl(PR_SET_NAME, "roost-worker");
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const Witness witness({}, nullptr);
  reportDeathsTo(socket);
  serve({.socket = socket});
}

void runInForeground(int socket) {
  std::signal(SIGPIPE, [](int) {});
  serve({.socket = socket, .foreground = true});
}

}  // namespace roost::worker
