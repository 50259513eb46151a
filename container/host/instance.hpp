// One instance of a handler, and the host's side of the ABI for it. One thread constructs, calls and destroys it.
#pragma once

#include "host/declaration.hpp"
#include "host/environment.hpp"
#include "host/group_state.hpp"

#include <roost/message.hpp>

#include <memory>

namespace roost::host {

enum class Outcome : std::uint8_t {
  Commit = ROOST_COMMIT,
  Retry = ROOST_RETRY,    // rollback() or retryAfter(): charge an attempt
  Failed = ROOST_FAILED,  // threw: charge an attempt, and destroy the instance
  Reject = ROOST_REJECT,
  Unavailable = ROOST_UNAVAILABLE  // charge nothing, destroy the instance, and suspend the handler
};

/// The handler's constructor threw. The text is its reason.
class ConstructionError : public std::runtime_error {
 public:
  ConstructionError(const std::string& reason, bool unavailable) : runtime_error(reason), unavailable_(unavailable) {}
  bool unavailable() const { return unavailable_; }

 private:
  bool unavailable_;
};

struct Input {
  std::string_view envelope;
  roost_destination destination{};  // where it was taken from; if set, it overrides the envelope's
  std::uint32_t deliveryCount = 1;
  std::string_view group;  // if set (group_by), it is the message's group

  /// Null where the message has no state or timers: it has no group and the handler is not ordered, or the provider
  /// keeps none. A call that commits leaves its changes in it; any other leaves it as it was.
  GroupState* state = nullptr;
  std::string_view whyNoState;  // a provider's reason; empty for the first case
  Timestamp now;                // stamps what the call sends
};

/// The views are valid until the instance's next call or its end.
struct Result {
  Outcome outcome = Outcome::Commit;
  std::string_view effects;       // for Commit; see effects.hpp
  std::string_view receipt;       // for Commit, and usually empty; see Instance::settle
  std::string_view reason;        // for the others
  std::optional<Duration> delay;  // the wait that the handler asked for, for Retry or Unavailable
};

class Instance {
 public:
  /// Runs the handler's constructor. `binding` and `environment` outlive the instance. Throws ConstructionError.
  Instance(const Declaration& declaration, const Binding& binding, Environment& environment);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  /// Does not throw: a malformed envelope is rejected.
  Result call(const Input& input);

  /// Says that a call of this handler, on any instance, which gave `receipt` is committed and durable, so that its
  /// message cannot return. SqlHandler cleans up by this; a lost receipt leaves one row behind.
  void settle(std::string_view receipt);

 private:
  roost_handler code_;
  std::unique_ptr<roost_context> context_;
  void* object_ = nullptr;
};

}  // namespace roost::host
