// One call's transaction. A Session and its State are valid for the call, on the calling thread.
#pragma once

#include <roost/context.hpp>
#include <roost/outgoing_message.hpp>

namespace roost {

namespace detail {
struct CallHandle {
  const roost_host* host;
  roost_call* call;
};
}  // namespace detail

/// A durable map that belongs to one handler and message group. A call reads its own changes.
class State {
 public:
  explicit State(detail::CallHandle handle) : handle_(handle) { detail::check(handle.host->state_open(handle.call)); }

  /// Empty when absent. Converts as Message::property does. A view lasts until the state next changes.
  template <class T>
  std::optional<T> get(std::string_view key) const {
    roost_bytes found{};
    detail::check(handle_.host->state_get(handle_.call, detail::borrow(key), &found));
    std::string_view encoded = detail::view(found);
    if (encoded.empty()) return std::nullopt;
    try {
      return Value::decode(encoded).as<T>();
    } catch (const FormatError& error) {
      throw FormatError("state \"" + std::string(key) + "\": " + error.what());
    }
  }

  bool contains(std::string_view key) const { return get<Value>(key).has_value(); }

  /// A number, boolean, string or bytes.
  void set(std::string_view key, const Value& value) {
    std::string encoded;
    value.appendTo(encoded);
    detail::check(handle_.host->state_set(handle_.call, detail::borrow(key), detail::borrow(encoded)));
  }

  void erase(std::string_view key) { detail::check(handle_.host->state_erase(handle_.call, detail::borrow(key))); }

  /// Erases every key. Timers stay.
  void clear() { detail::check(handle_.host->state_clear(handle_.call)); }

 private:
  detail::CallHandle handle_;
};

class Session {
 public:
  Session(detail::CallHandle handle, const Context& context) : handle_(handle), context_(context) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  void send(const Destination& destination, const OutgoingMessage& message) {
    const roost_message raw = message.raw();
    detail::check(handle_.host->send(handle_.call, destination.raw(), &raw));
  }

  /// Sends to the message's replyTo with its group and its correlation id, or else its id, unless `message` has its
  /// own. A message with no replyTo is rejected.
  void reply(const OutgoingMessage& message) {
    const roost_message raw = message.raw();
    detail::check(handle_.host->reply(handle_.call, &raw));
  }

  /// These three decide how the call ends, and return. Nothing that the call does, before or after, takes effect.
  void rollback(std::string_view why = "the handler rolled back") { end(ROOST_RETRY, why, -1); }
  void retryAfter(AnyDuration delay, std::string_view why = "the handler asked for a retry") {
    end(ROOST_RETRY, why, delay.milliseconds() > 0 ? delay.milliseconds() : 0);
  }
  void reject(std::string_view why) { end(ROOST_REJECT, why, -1); }

  /// For a message with no group, outside an ordered handler, these three reject it and throw.
  State& state() { return state_ ? *state_ : state_.emplace(handle_); }

  /// Delivers `message` to this handler and group after `delay`. It replaces an earlier timer with this key.
  void schedule(std::string_view key, AnyDuration delay, const OutgoingMessage& message) {
    const roost_message raw = message.raw();
    detail::check(handle_.host->schedule(handle_.call, detail::borrow(key), delay.milliseconds(), &raw));
  }
  void cancel(std::string_view key) { detail::check(handle_.host->cancel(handle_.call, detail::borrow(key))); }

  StopToken stopToken() const { return context_.stopToken(); }
  Log log() const { return context_.log(); }

  /// For the parts of abi.h that this class does not wrap.
  detail::CallHandle raw() const { return handle_; }

 private:
  void end(std::uint32_t outcome, std::string_view why, std::int64_t delayMs) {
    handle_.host->set_outcome(handle_.call, outcome, detail::borrow(why), delayMs);
  }

  detail::CallHandle handle_;
  const Context& context_;
  std::optional<State> state_;
};

}  // namespace roost
