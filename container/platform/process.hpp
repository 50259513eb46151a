// A child process that runs this same program. One thread uses it.
#pragma once

#include "platform/file_descriptor.hpp"

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace roost::platform {

/// "SIGSEGV (Segmentation fault)".
std::string describeSignal(int signal);

class ChildProcess {
 public:
  /// Where the child finds Options::channel.
  static constexpr int channelDescriptor = 3;

  struct Options {
    std::vector<std::string> arguments;    // after the program's name
    std::vector<std::string> environment;  // "NAME=value", over this process's
    int output = -1;                       // becomes its standard output and error
    int channel = -1;
  };

  /// The child leads a process group of its own, and inherits no other descriptor and no signal setting.
  explicit ChildProcess(const Options& options);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  pid_t id() const { return id_; }

  /// Becomes readable when the child has ended.
  int endDescriptor() const { return end_.get(); }

  void signalThread(pid_t thread, int signal) const;

  /// Kills the child's whole group.
  void kill() const;

  /// Kills what is left of the group, waits for the child, and says how it ended: "exited with status 3". Once only.
  std::string reap();

  /// Resident memory that no file backs. Zero once the child has ended.
  std::uint64_t memoryBytes() const;

 private:
  pid_t id_ = 0;
  bool reaped_ = false;
  FileDescriptor end_;
};

}  // namespace roost::platform
