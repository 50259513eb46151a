// What stands behind a roost_call: one call's input, outcome and effects. Private to this module; reused from call to
// call on the instance's thread. Members throw where the ABI returns an error.
#pragma once

#include "host/effect_buffer.hpp"
#include "host/instance.hpp"

namespace roost::host {

class Call {
 public:
  Call();

  /// `input` lasts until `finish`. Throws FormatError.
  const roost_message& begin(const Input& input);
  Result finish();

  std::string_view messageId() const { return detail::view(message_.id); }
  std::string_view traceparent() const { return traceparent_; }
  Outcome outcome() const { return outcome_; }
  std::string_view effects() const { return effects_.bytes(); }

  void setOutcome(Outcome outcome, std::string_view reason, std::optional<Duration> delay = {});
  void setReceipt(std::string_view receipt) { receipt_ = receipt; }
  void send(roost_destination destination, const roost_message* given);
  void reply(const roost_message* given);
  void schedule(std::string_view key, std::int64_t delayMs, const roost_message* given);
  void replay(std::string_view effects);

  /// Any effect but a send or a new timer.
  void change(const Effect& effect);

  /// Rejects the message if it has none.
  GroupState& state();

 private:
  [[noreturn]] void refuse(const std::string& reason);
  void addMessage(Effect::Kind kind, std::string_view key, roost_message& message);
  void passTraceOn(roost_message& message);
  void apply(const Effect& effect);
  roost_bytes nextId();

  const Input* input_ = nullptr;
  roost_message message_{};
  std::string_view traceparent_;
  std::string_view tracestate_;

  Outcome outcome_ = Outcome::Commit;
  bool refused_ = false;  // the outcome is the host's, and the handler cannot change it
  std::string reason_;
  std::optional<Duration> delay_;
  std::string receipt_;
  EffectBuffer effects_;

  std::string lastId_;
  std::string tracedProperties_;
};

}  // namespace roost::host
