// All of a container's providers and bridges, as its configuration names them. Broker thread only.
#pragma once

#include "providers/bridge.hpp"
#include "providers/embedded.hpp"

#include <map>

namespace roost::providers {

class Providers {
 public:
  /// Waits for no connection. Throws std::runtime_error for a provider or bridge that could never work.
  Providers(platform::EventLoop& loop, broker::Broker& broker, const config::Configuration& configuration,
            const std::filesystem::path& home);

  /// For runtime::Options.
  std::map<std::string, runtime::Provider*, std::less<>> byName();

  /// Call the first between Runtime::poll and Broker::dispatch, and the second after both. Each returns true if more
  /// can be done at once.
  bool poll() { return switchboard_.poll(); }
  bool flush() { return switchboard_.flush(); }

  std::vector<BridgeStatus> bridges() const;

  /// Call it between turns, once the handlers have gone, until it returns true: the bridges finish what is on its way,
  /// and every connection gets the answers to its last commits and hangs up.
  bool finish();

 private:
  Switchboard switchboard_;
  EmbeddedProvider embedded_;
  std::map<std::string, RemoteProvider> remotes_;
  std::vector<std::unique_ptr<Bridge>> bridges_;
};

}  // namespace roost::providers
