// Starting a worker process, and reading what it says of its library and of its death. For any thread.
#pragma once

#include "deployment/version.hpp"
#include "ipc/control.hpp"
#include "platform/process.hpp"

namespace roost::runtime {

struct Launched {
  std::unique_ptr<platform::ChildProcess> process;
  platform::FileDescriptor socket;  // does not block
};

/// The worker's standard output and error go to `output`. It waits for Notice::Load.
Launched launchWorker(const deployment::Version& version, int output);

/// Reads a Notice::Declared.
config::Declaration declarationIn(const ipc::Packet& packet);

/// A Notice::Frame as one indented line, after a newline.
std::string frameIn(const ipc::Packet& packet);

/// How long a library may take to load, and at most a constructor or destructor that has no start_timeout.
inline constexpr Duration defaultStartTimeout = std::chrono::seconds(30);

Duration startTimeoutOf(const config::Handler& settings);

}  // namespace roost::runtime
