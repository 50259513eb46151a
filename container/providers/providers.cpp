#include "providers/providers.hpp"

#include "runtime/options.hpp"

#include <fmt/core.h>

namespace roost::providers {
namespace {

void inSection(std::string_view kind, std::string_view name, const std::function<void()>& action) try {
  action();
} catch (const std::exception& error) {
  throw std::runtime_error(fmt::format("roost.toml: [{}.{}]: {}", kind, name, error.what()));
}

}  // namespace

Providers::Providers(platform::EventLoop& loop, broker::Broker& broker, const config::Configuration& configuration,
                     const std::filesystem::path& home)
    : switchboard_(loop), embedded_(broker) {
  for (const auto& entry : configuration.providers) {
    inSection("provider", entry.first,
              [&] { remotes_.try_emplace(entry.first, switchboard_, broker, makeConnector(entry.second, home)); });
  }
  for (const auto& entry : configuration.bridges) {
    inSection("bridge", entry.first, [&] {
      const config::Bridge& bridge = entry.second;
      RemoteProvider& remote = remotes_.at(bridge.toProvider.empty() ? bridge.fromProvider : bridge.toProvider);
      bridges_.push_back(makeBridge(entry.first, bridge, switchboard_, broker, remote));
    });
  }
}

std::map<std::string, runtime::Provider*, std::less<>> Providers::byName() {
  std::map<std::string, runtime::Provider*, std::less<>> all{{std::string(runtime::embeddedProvider), &embedded_}};
  for (auto& [name, remote] : remotes_) all.emplace(name, &remote);
  return all;
}

std::vector<BridgeStatus> Providers::bridges() const {
  std::vector<BridgeStatus> all;
  for (const auto& bridge : bridges_) all.push_back(bridge->status());
  return all;
}

bool Providers::finish() {
  for (const auto& bridge : bridges_) bridge->drain();
  std::erase_if(bridges_, [](const auto& bridge) { return bridge->isIdle(); });
  return bridges_.empty() && !switchboard_.hasThreads();
}

}  // namespace roost::providers
