// The socket through which `roost debug` offers its own process as a library's worker. It lies in data/, so only the
// service's user can reach it.
#pragma once

#include "platform/event_loop.hpp"
#include "platform/file_descriptor.hpp"

#include <filesystem>
#include <list>

namespace roost::runtime {

struct DebugRequest {
  std::string library;
  std::string file;
  std::string descriptor;  // the text of the one beside the file, for a library that is not deployed
};

/// For `roost debug`: returns a socket on which to be the worker. Throws std::system_error.
platform::FileDescriptor knock(const std::filesystem::path& home, const DebugRequest& request);

/// Broker thread only.
class DebugDoor {
 public:
  /// Takes the socket, or throws the reason for refusing.
  using Visitor = std::function<void(const DebugRequest&, platform::FileDescriptor& socket)>;

  DebugDoor(platform::EventLoop& loop, const std::filesystem::path& home, Visitor visitor);
  DebugDoor(const DebugDoor&) = delete;
  DebugDoor& operator=(const DebugDoor&) = delete;
  ~DebugDoor();

 private:
  struct Caller {
    platform::FileDescriptor socket;
    platform::EventLoop::Handle readable;
  };

  void accept();
  void hear(std::list<Caller>::iterator caller);

  platform::EventLoop& loop_;
  std::filesystem::path path_;
  Visitor visitor_;
  platform::FileDescriptor listener_;
  platform::EventLoop::Handle readable_;
  std::list<Caller> callers_;
};

}  // namespace roost::runtime
