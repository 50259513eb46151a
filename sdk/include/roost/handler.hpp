// The class that a handler derives from. One thread constructs, calls and destroys an instance.
#pragma once

#include <roost/session.hpp>

namespace roost {

class Handler {
 public:
  virtual ~Handler() = default;

  /// Returning commits; throwing rolls back, and the message is retried on a fresh instance.
  virtual void onMessage(const Message& message, Session& session) = 0;
};

/// Throw it when something that every message needs is down. It costs the message no attempt; the handler is suspended
/// and probed with back-off until a call succeeds.
class Unavailable : public std::runtime_error {
 public:
  explicit Unavailable(std::string_view why) : runtime_error(std::string(why)) {}

  /// Asks for the next probe after `probeAfter`.
  Unavailable(std::string_view why, AnyDuration probeAfter) : Unavailable(why) { probeAfter_ = probeAfter; }
  std::optional<Duration> probeAfter() const { return probeAfter_; }

 private:
  std::optional<Duration> probeAfter_;
};

}  // namespace roost
