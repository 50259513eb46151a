// The broker thread's event loop, as the modules below the server see it. Callbacks run on that thread, and only
// `post` may be called from another.
#pragma once

#include "platform/clock.hpp"

#include <functional>
#include <memory>

namespace roost::platform {

class EventLoop {
 public:
  using Callback = std::function<void()>;

  /// Destroying it cancels the callback, also from inside that callback.
  class Registration {
   public:
    virtual ~Registration() = default;
  };
  using Handle = std::unique_ptr<Registration>;

  virtual ~EventLoop() = default;

  /// Calls back each time `descriptor` becomes readable; the callback reads until it would block. The descriptor stays
  /// the caller's and must outlive the handle.
  [[nodiscard]] virtual Handle whenReadable(int descriptor, Callback callback) = 0;

  /// Calls back once.
  [[nodiscard]] virtual Handle after(std::chrono::nanoseconds delay, Callback callback) = 0;

  /// Calls back in a later turn of the loop, waking it if it sleeps.
  virtual void post(Callback callback) = 0;
};

}  // namespace roost::platform
