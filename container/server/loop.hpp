// The broker thread's event loop, on Asio. Waiting is separate from calling back, so that the server can set the
// broker's clock in between, and so that a turn is bounded however fast input arrives.
#pragma once

#include "platform/event_loop.hpp"

#include <initializer_list>

namespace roost::server {

class Loop final : public platform::EventLoop {
 public:
  /// Each request gets one callback, at once if the descriptor is ready. Asking again meanwhile does nothing.
  class Watch : public Registration {
   public:
    virtual void awaitReadable() = 0;
    virtual void awaitWritable() = 0;
  };

  Loop();
  ~Loop() override;

  Handle whenReadable(int descriptor, Callback callback) override;
  Handle after(std::chrono::nanoseconds delay, Callback callback) override;
  void post(Callback callback) override;

  /// The descriptor stays the caller's and must outlive the watch.
  [[nodiscard]] std::unique_ptr<Watch> watch(int descriptor, Callback readable, Callback writable = {});
  [[nodiscard]] Handle whenSignalled(std::initializer_list<int> signals, Callback callback);

  /// Gathers what is ready; with `maySleep`, waits until something is.
  void gather(bool maySleep);
  void runGathered();

  /// When the last gather ended.
  platform::Instant now() const { return now_; }

 private:
  struct Core;
  std::unique_ptr<Core> core_;
  platform::Instant now_ = platform::steadyTime();
};

/// A timer for a deadline that often moves later: it is set again only when the deadline moves earlier, so it may ring
/// early, and the owner then sets it anew.
class Alarm {
 public:
  Alarm(platform::EventLoop& loop, platform::EventLoop::Callback ring) : loop_(loop), ring_(std::move(ring)) {}

  void ringBy(platform::Instant deadline);

 private:
  platform::EventLoop& loop_;
  platform::EventLoop::Callback ring_;
  platform::EventLoop::Handle timer_;
  platform::Instant due_;
};

}  // namespace roost::server
