// What an instance of a handler knows of its deployment. The Context and everything that it gives out are handles:
// cheap to copy, valid until the instance's destructor has returned, and usable from any thread.
#pragma once

#include <roost/abi.h>
#include <roost/message.hpp>
#include <roost/units.hpp>

namespace roost {

/// A setting or logical destination is missing or of the wrong type. The text never holds a setting's value.
class SettingError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {
inline void check(roost_error error) {
  if (error != nullptr) throw std::invalid_argument(error);
}

struct ContextHandle {
  const roost_host* host;
  roost_context* context;
};

template <class Part>
void appendPart(std::string& line, const Part& part) {
  if constexpr (std::convertible_to<const Part&, std::string_view>) {
    line += std::string_view(part);
  } else if constexpr (requires { part.toString(); }) {
    line += part.toString();
  } else if constexpr (std::unsigned_integral<Part> && sizeof(Part) == sizeof(std::uint64_t)) {
    line += std::to_string(part);
  } else {
    line += Value(part).as<std::string>();
  }
}
}  // namespace detail

/// Writes to the container's log. A line is its parts (text, numbers, destinations) one after another; during a call
/// it also carries the message's id and traceparent.
class Log {
 public:
  explicit Log(detail::ContextHandle handle) : handle_(handle) {}

  void debug(const auto&... parts) const { write(ROOST_LOG_DEBUG, parts...); }
  void info(const auto&... parts) const { write(ROOST_LOG_INFO, parts...); }
  void warning(const auto&... parts) const { write(ROOST_LOG_WARNING, parts...); }
  void error(const auto&... parts) const { write(ROOST_LOG_ERROR, parts...); }

 private:
  void write(std::uint32_t level, const auto&... parts) const {
    std::string line;
    (detail::appendPart(line, parts), ...);
    handle_.host->log(handle_.context, level, detail::borrow(line));
  }

  detail::ContextHandle handle_;
};

/// A number in the metrics, shared by a handler's instances. It is not part of the transaction.
class Counter {
 public:
  Counter(detail::ContextHandle handle, std::string_view name) : host_(handle.host) {
    detail::check(host_->counter(handle.context, detail::borrow(name), &counter_));
  }

  void add(std::uint64_t amount = 1) const { host_->counter_add(counter_, amount); }
  void increment() const { add(); }

 private:
  const roost_host* host_;
  roost_counter* counter_ = nullptr;
};

/// A message selector, evaluated as the broker does.
class Selector {
 public:
  Selector(detail::ContextHandle handle, std::string_view text) : host_(handle.host) {
    detail::check(host_->selector(handle.context, detail::borrow(text), &selector_));
  }

  bool matches(const Message& message) const { return host_->selector_matches(selector_, &message.raw()) != 0; }

 private:
  const roost_host* host_;
  const roost_selector* selector_ = nullptr;
};

/// Tells a long call that a stop or redeploy is waiting for it.
class StopToken {
 public:
  explicit StopToken(detail::ContextHandle handle) : handle_(handle) {}

  bool stopRequested() const { return waitFor(Duration::zero()); }

  /// As std::stop_token spells it. That type itself cannot cross the ABI.
  bool stop_requested() const { return stopRequested(); }  // NOLINT(readability-identifier-naming)

  /// Sleeps, but returns true as soon as a stop is requested.
  bool waitFor(AnyDuration wait) const {
    return handle_.host->stop_requested(handle_.context, wait.milliseconds()) != 0;
  }

 private:
  detail::ContextHandle handle_;
};

class Context {
 public:
  explicit Context(detail::ContextHandle handle) : handle_(handle) {}

  /// The name that the handler is deployed under.
  std::string_view name() const { return detail::view(handle_.host->name(handle_.context)); }

  MapView settings() const { return MapView(detail::view(handle_.host->settings(handle_.context))); }

  /// T is a string, number or bool, a std::chrono duration (written "5m"), a Destination, a ListView or a MapView.
  /// Throws SettingError.
  template <class T>
  T setting(std::string_view key) const {
    const std::optional<Value> value = settings().find(key);
    if (!value) throw SettingError("the setting \"" + std::string(key) + "\" is missing: " + addUnder("settings"));
    return convert<T>(key, *value);
  }

  template <class T>
  T setting(std::string_view key, T fallback) const {
    const std::optional<Value> value = settings().find(key);
    return value ? convert<T>(key, *value) : fallback;
  }

  std::string setting(std::string_view key, const char* fallback) const { return setting<std::string>(key, fallback); }

  /// What the descriptor maps a logical name to. Throws SettingError.
  Destination destination(std::string_view logicalName) const {
    if (const auto text = destinations().get<std::string_view>(logicalName)) return Destination::parse(*text);
    throw SettingError("the destination \"" + std::string(logicalName) + "\" is missing: " + addUnder("destinations"));
  }

  Destination destination(std::string_view logicalName, const Destination& fallback) const {
    return destinations().contains(logicalName) ? destination(logicalName) : fallback;
  }

  Log log() const { return Log(handle_); }
  StopToken stopToken() const { return StopToken(handle_); }

  /// Make these two once, in the constructor. They throw std::invalid_argument for a bad name or bad syntax.
  Counter counter(std::string_view name) const { return {handle_, name}; }
  Selector selector(std::string_view text) const { return {handle_, text}; }

 private:
  MapView destinations() const { return MapView(detail::view(handle_.host->destinations(handle_.context))); }

  std::string addUnder(const char* table) const {
    return "add it under [handler." + std::string(name()) + "." + table + "] in the descriptor";
  }

  // Stricter than JMS, to which every string but "true" is false; looser in that 2 is also 2.0.
  template <class T>
  static T convert(std::string_view key, const Value& value) {
    const char* wanted = "of the type that the handler asks for";
    try {
      if constexpr (std::convertible_to<T, AnyDuration>) {
        wanted = "a duration such as \"30s\"";
        if (const auto duration = parseDuration(value.as<std::string>())) return std::chrono::ceil<T>(*duration);
      } else if constexpr (std::same_as<T, bool>) {
        wanted = "true or false";
        if (const auto text = value.as<std::string>(); text == "true" || text == "false") return text == "true";
      } else if constexpr (std::floating_point<T>) {
        wanted = "a number";
        return Value(value.as<std::string>()).as<T>();
      } else if constexpr (std::same_as<T, Destination>) {
        wanted = "a destination such as \"queue://orders\"";
        return Destination::parse(value.as<std::string_view>());
      } else {
        if (std::integral<T>) wanted = "a whole number within the handler's range";
        return value.as<T>();
      }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): its text may quote a secret
    }
    throw SettingError("the setting \"" + std::string(key) + "\" must be " + wanted);
  }

  detail::ContextHandle handle_;
};

}  // namespace roost
