#include "client/waiting.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <system_error>

namespace roost::client {

Waiter::Waiter() : event_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_) throw std::system_error(errno, std::generic_category(), "cannot make an eventfd");
}

Waiter::Result Waiter::wait(int descriptor, short events, Instant deadline) {
  std::array<pollfd, 2> watched{{{event_.get(), POLLIN, 0}, {descriptor, events, 0}}};
  int ready = 0;
  do {
    timespec left{};
    if (deadline != never) {
      const std::int64_t nanoseconds = std::max(deadline - Clock::now(), Clock::duration::zero()).count();
      left = {nanoseconds / std::nano::den, nanoseconds % std::nano::den};
    }
    ready = ::ppoll(watched.data(), watched.size(), deadline == never ? nullptr : &left, nullptr);
  } while (ready < 0 && errno == EINTR);
  if (ready == 0) return Result::TimedOut;
  eventfd_t count = 0;
  return watched[0].revents != 0 && ::eventfd_read(event_.get(), &count) == 0 ? Result::Interrupted : Result::Ready;
}

void Waiter::interrupt() { ::eventfd_write(event_.get(), 1); }

}  // namespace roost::client
