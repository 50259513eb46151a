#include "platform/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>

namespace roost::platform {
namespace {

std::vector<char*> pointersTo(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environmentWith(const std::vector<std::string>& overrides) {
  std::vector<std::string> merged = overrides;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view inherited = *entry;
    const std::string_view prefix = inherited.substr(0, inherited.find('=') + 1);
    if (std::ranges::none_of(overrides, [&](const std::string& given) { return given.starts_with(prefix); })) {
      merged.emplace_back(inherited);
    }
  }
  return merged;
}

pid_t spawn(const ChildProcess::Options& options) {
  std::vector<std::string> arguments = options.arguments;
  arguments.insert(arguments.begin(), "roost");
  std::vector<std::string> environment = environmentWith(options.environment);
  const std::vector<char*> argumentPointers = pointersTo(arguments);
  const std::vector<char*> environmentPointers = pointersTo(environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, options.output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, options.output, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, options.channel, ChildProcess::channelDescriptor);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, ChildProcess::channelDescriptor + 1);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  // The path of the program may name another version by now, after a package upgrade; this link never does.
  pid_t id = 0;
  const int error =
      posix_spawn(&id, "/proc/self/exe", &actions, &attributes, argumentPointers.data(), environmentPointers.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a process");
  return id;
}

}  // namespace

std::string describeSignal(int signal) {
  const char* name = sigabbrev_np(signal);
  return name != nullptr ? fmt::format("SIG{} ({})", name, sigdescr_np(signal)) : fmt::format("signal {}", signal);
}

ChildProcess::ChildProcess(const Options& options)
    : id_(spawn(options)), end_(static_cast<int>(::syscall(SYS_pidfd_open, id_, 0))) {
  if (end_) return;
  const int error = errno;
  reap();
  throw std::system_error(error, std::generic_category(), "cannot watch a child process");
}

ChildProcess::~ChildProcess() {
  if (!reaped_) reap();
}

void ChildProcess::signalThread(pid_t thread, int signal) const {
  if (!reaped_) ::tgkill(id_, thread, signal);
}

void ChildProcess::kill() const {
  if (reaped_) return;  // the number may be somebody else's by now
  ::kill(-id_, SIGKILL);
  ::kill(id_, SIGKILL);  // in case it has left its group
}

std::string ChildProcess::reap() {
  kill();
  reaped_ = true;
  int status = 0;
  while (::waitpid(id_, &status, 0) < 0 && errno == EINTR) continue;
  if (WIFSIGNALED(status)) return "was killed by " + describeSignal(WTERMSIG(status));
  return fmt::format("exited with status {}", WEXITSTATUS(status));
}

std::uint64_t ChildProcess::memoryBytes() const {
  if (reaped_) return 0;
  std::uint64_t mappedPages = 0, residentPages = 0, sharedPages = 0;
  std::ifstream(fmt::format("/proc/{}/statm", id_)) >> mappedPages >> residentPages >> sharedPages;
  return (residentPages - std::min(sharedPages, residentPages)) * static_cast<std::uint64_t>(::getpagesize());
}

}  // namespace roost::platform
