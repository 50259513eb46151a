// What the runtime is given by the server.
#pragma once

#include "runtime/provider.hpp"

#include <filesystem>
#include <functional>
#include <map>

namespace roost::runtime {

/// The provider of a handler whose descriptor names none.
inline constexpr std::string_view embeddedProvider = "embedded";

struct Options {
  std::filesystem::path home;
  Duration drainTimeout = std::chrono::seconds(30);

  /// By name. They outlive the runtime.
  std::map<std::string, Provider*, std::less<>> providers;

  /// Asked when a handler is bound; whoever calls Runtime::setPaused remembers the answer across restarts.
  std::function<bool(std::string_view handler)> isPaused;
};

}  // namespace roost::runtime
