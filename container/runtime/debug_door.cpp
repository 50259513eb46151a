#include "runtime/debug_door.hpp"

#include "ipc/control.hpp"
#include "platform/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

namespace roost::runtime {
namespace {

constexpr std::size_t maxCallers = 8;

std::filesystem::path pathIn(const std::filesystem::path& home) { return home / "data" / "debug.sock"; }

/// Calls bind or connect. The address goes through the folder's descriptor, since a home's path may not fit in one.
platform::FileDescriptor openSocket(const std::filesystem::path& path, int flags, decltype(::connect) join) {
  const platform::FileDescriptor folder = platform::openFile(path.parent_path(), O_PATH | O_DIRECTORY);
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("/proc/self/fd/{}/{}", folder.get(), path.filename().native())
      .copy(address.sun_path, sizeof address.sun_path - 1);
  platform::FileDescriptor socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0));
  if (!socket || join(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    platform::throwErrno("cannot open " + path.string());
  }
  return socket;
}

}  // namespace

platform::FileDescriptor knock(const std::filesystem::path& home, const DebugRequest& request) {
  platform::FileDescriptor socket = openSocket(pathIn(home), 0, ::connect);
  ipc::sendNotice(socket.get(), ipc::Notice::Attach, {request.library, request.file, request.descriptor});
  return socket;
}

DebugDoor::DebugDoor(platform::EventLoop& loop, const std::filesystem::path& home, Visitor visitor)
    : loop_(loop), path_(pathIn(home)), visitor_(std::move(visitor)) {
  ::unlink(path_.c_str());
  listener_ = openSocket(path_, SOCK_NONBLOCK, ::bind);
  if (::chmod(path_.c_str(), 0600) != 0 || ::listen(listener_.get(), maxCallers) != 0) {
    platform::throwErrno("cannot listen on " + path_.string());
  }
  readable_ = loop_.whenReadable(listener_.get(), [this] { accept(); });
}

DebugDoor::~DebugDoor() { ::unlink(path_.c_str()); }

void DebugDoor::accept() {
  while (platform::FileDescriptor socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
    if (callers_.size() == maxCallers) callers_.pop_front();
    const auto caller = callers_.insert(callers_.end(), {std::move(socket)});
    caller->readable = loop_.whenReadable(caller->socket.get(), [this, caller] { hear(caller); });
  }
}

void DebugDoor::hear(std::list<Caller>::iterator caller) {
  try {
    ipc::PacketReader reader(caller->socket.get());
    const std::optional<ipc::Packet> packet = reader.next();
    if (!packet && !reader.isClosed()) return;
    caller->readable.reset();
    if (packet && packet->notice == ipc::Notice::Attach && packet->fields.size() == 3) {
      visitor_({packet->fields[0], packet->fields[1], packet->fields[2]}, caller->socket);
    }
  } catch (const std::exception& error) {
    ipc::sendNotice(caller->socket.get(), ipc::Notice::Failed, {error.what()});
  }
  callers_.erase(caller);
}

}  // namespace roost::runtime
