#include "worker/environment.hpp"

#include "ipc/control.hpp"
#include "platform/clock.hpp"
#include "platform/log.hpp"

namespace roost::worker {

void Environment::log(const host::LogLine& line) {
  if (uplink_.foreground) {
    log::write(static_cast<log::Level>(line.level),
               {.handler = line.handler, .messageId = line.messageId, .traceparent = line.traceparent}, line.text);
  } else {
    ipc::sendNotice(uplink_.socket, ipc::Notice::Log,
                    {ipc::bytesOf(line.level), line.handler, line.messageId, line.traceparent, line.text});
  }
}

std::atomic<std::uint64_t>& Environment::counter(std::string_view, std::string_view name) {
  const std::lock_guard lock(countersMutex_);
  ipc::Reports& reports = channel_.reports();
  for (ipc::Counter& counter : std::span(reports.counters).first(counterCount_)) {
    if (name == counter.name.data()) return counter.value;
  }
  if (counterCount_ == reports.counters.size()) {
    throw std::length_error(fmt::format("a handler may have at most {} counters", reports.counters.size()));
  }
  ipc::Counter& counter = reports.counters[counterCount_];
  name.copy(counter.name.data(), counter.name.size() - 1);
  reports.counterCount = ++counterCount_;
  return counter.value;
}

bool Environment::stopRequested(std::chrono::milliseconds wait) {
  const std::atomic<std::uint32_t>& requested = channel_.orders().stopRequested;
  if (wait <= wait.zero()) return requested != 0;
  constexpr std::chrono::milliseconds forEver = std::chrono::years(100);  // and no overflow in nanoseconds
  const platform::Instant end = platform::steadyTime() + std::min(wait, forEver);
  ipc::Bell& bell = channel_.reports().stopBell;
  for (;;) {
    const ipc::Bell::Ticket ticket = bell.ticket();
    const auto left = end - platform::steadyTime();
    if (requested != 0 || left <= left.zero()) return requested != 0;
    bell.wait(ticket, left);
  }
}

}  // namespace roost::worker
