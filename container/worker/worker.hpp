// The child process that loads one library and runs its handlers' pools.
#pragma once

#include <string_view>

namespace roost::worker {

/// The first argument with which the container runs its own program to make a worker.
inline constexpr std::string_view command = "internal-worker";

/// Call it first thing in `main` when the first argument is `command`. It ends the process.
[[noreturn]] void run();

/// Makes this process a worker of the container at the other end of `socket`, and ends it when the container has done
/// with it. Log lines go to standard error, and crashes are left to the debugger.
[[noreturn]] void runInForeground(int socket);

}  // namespace roost::worker
