#include "runtime/throttled_log.hpp"

namespace roost::runtime {

ThrottledLog::ThrottledLog(platform::EventLoop& loop, std::string library, std::string what, Rate rate)
    : loop_(loop), library_(std::move(library)), what_(std::move(what)), rate_(rate), allowance_(rate.burst) {}

bool ThrottledLog::admit() {
  const platform::Instant now = platform::steadyTime();
  const std::chrono::duration<double> elapsed = now - std::exchange(refilled_, now);
  allowance_ = std::min(allowance_ + elapsed.count() * rate_.linesPerSecond, rate_.burst);
  if (allowance_ < 1) {
    countDropped(1);
    return false;
  }
  allowance_ -= 1;
  return true;
}

void ThrottledLog::countDropped(std::uint64_t lines) {
  dropped_ += lines;
  if (!report_) report_ = loop_.after(std::chrono::seconds(5), [this] { reportDropped(); });
}

void ThrottledLog::reportDropped() {
  if (dropped_ != 0) {
    log::write(log::Level::Warning, {.library = library_},
               fmt::format("dropped {} {}: the log takes {} a second", dropped_, what_, rate_.linesPerSecond));
  }
  dropped_ = 0;
  report_.reset();
}

}  // namespace roost::runtime
