// What an instance is given by whoever runs it: a worker, or the test kit.
#pragma once

#include <roost/abi.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace roost::host {

/// One handler as deployed.
struct Binding {
  std::string name;
  std::string settings;      // an encoded map (roost::setField); tables and arrays nest as maps and lists
  std::string destinations;  // an encoded map from logical names to strings such as "queue://orders"
};

struct LogLine {
  enum class Level : std::uint8_t { Debug, Info, Warning, Error };
  Level level = Level::Info;
  std::string_view handler;
  std::string_view messageId;  // this and the next are empty outside a call
  std::string_view traceparent;
  std::string_view text;
};

/// May be shared by instances. Called from any thread of the plugin.
class Environment {
 public:
  virtual ~Environment() = default;

  virtual void log(const LogLine& line) = 0;

  /// The same counter for the same names, lasting as long as this object. `name` matches [A-Za-z_][A-Za-z0-9_.-]* in
  /// at most 100 bytes. May throw, with a reason for the handler's author, when there are too many.
  virtual std::atomic<std::uint64_t>& counter(std::string_view handler, std::string_view name) = 0;

  /// Whether running calls are asked to end. Waits up to `wait`, usually zero, for that.
  virtual bool stopRequested(std::chrono::milliseconds wait) = 0;
};

}  // namespace roost::host
