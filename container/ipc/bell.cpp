#include "ipc/bell.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

namespace roost::ipc {

// std::atomic::wait uses private futexes, which do not reach another process.

void Bell::wait(Ticket ticket, std::optional<std::chrono::nanoseconds> limit) {
  timespec relative{};
  if (limit) relative = {limit->count() / std::nano::den, limit->count() % std::nano::den};
  ::syscall(SYS_futex, &rings_, FUTEX_WAIT, static_cast<std::uint32_t>(ticket), limit ? &relative : nullptr);
}

void Bell::ringAnyway() {
  rings_.fetch_add(1);
  ::syscall(SYS_futex, &rings_, FUTEX_WAKE, INT_MAX);
}

}  // namespace roost::ipc
