#include "cli/home_check.hpp"

#include "config/configuration.hpp"
#include "deployment/deploy_folder.hpp"
#include "providers/bridge.hpp"
#include "runtime/binding.hpp"
#include "runtime/runtime.hpp"
#include "selector/selector.hpp"
#include "server/tls.hpp"

#include <fmt/core.h>
#include <grp.h>

#include <algorithm>

namespace roost::cli {
namespace {

namespace fs = std::filesystem;

class Checker {
 public:
  explicit Checker(fs::path home) : home_(std::move(home)) {}

  HomeCheck run() {
    attempt("", [&] { configuration_ = config::loadConfiguration(home_); });
    if (configuration_) checkConfiguration(*configuration_);
    attempt("", [&] {
      const deployment::DeployFolder folder(home_);
      for (const std::string& library : folder.libraries()) checkLibrary(folder.bundle(library));
      findStrays(folder);
    });
    return result_;
  }

 private:
  void attempt(const std::string& subject, const std::function<void()>& check) {
    const auto add = [&](const std::string& fault) {
      result_.faults.push_back(subject.empty() || fault.starts_with("deploy/") ? fault : subject + ": " + fault);
    };
    try {
      check();
    } catch (const config::Error& error) {
      std::ranges::for_each(error.faults(), add);
    } catch (const std::exception& error) {
      add(error.what());
    }
  }

  void checkConfiguration(const config::Configuration& configuration) {
    for (const config::Listener& listener : configuration.listeners) {
      if (!listener.tls) continue;
      attempt("roost.toml", [&] { const server::TlsContext context(listener.tls->certificate, listener.tls->key); });
    }
    const std::string& group = configuration.socketGroup;
    if (!group.empty() && ::getgrnam(group.c_str()) == nullptr) {
      result_.faults.push_back(fmt::format("roost.toml: socket_group: there is no group \"{}\"", group));
    }
    for (const auto& entry : configuration.providers) {
      attempt("roost.toml: provider " + entry.first, [&] {
        const config::Provider& provider = entry.second;
        connectors_.emplace(entry.first, providers::makeConnector(provider, home_));
        provider.password.read(home_);
        if (provider.caFile.empty() || fs::exists(provider.caFile)) return;
        throw std::runtime_error("there is no " + provider.caFile.string());
      });
    }
    for (const auto& entry : configuration.bridges) {
      const config::Bridge& bridge = entry.second;
      const auto connector = connectors_.find(bridge.toProvider.empty() ? bridge.fromProvider : bridge.toProvider);
      if (connector == connectors_.end()) continue;
      attempt("roost.toml: bridge " + entry.first,
              [&] { providers::checkBridge(entry.first, bridge, *connector->second); });
    }
  }

  void checkLibrary(const deployment::Bundle& bundle) {
    ++result_.libraries;
    const std::string subject = fmt::format("deploy/{}.so", bundle.library);
    std::vector<config::Handler> handlers;
    attempt(subject, [&] {
      const deployment::Version version = bundle.check();
      handlers = config::resolveHandlers(runtime::inspect(version), version.descriptor);
    });
    for (const config::Handler& handler : handlers) {
      checkHandler(handler, fmt::format("{}: handler \"{}\"", subject, handler.name), subject);
    }
  }

  void checkHandler(const config::Handler& handler, const std::string& subject, const std::string& library) {
    ++result_.handlers;
    if (const auto [owner, isFree] = owners_.emplace(handler.name, library); !isFree) {
      result_.faults.push_back(fmt::format("{} is also claimed by {}", subject, owner->second));
    }
    attempt(subject, [&] { const selector::Selector parsed(handler.selector); });
    for (const auto& setting : handler.settings) attempt(subject, [&] { config::encodeSettings({setting}, home_); });
    if (configuration_ && !handler.provider.empty() && !configuration_->providers.contains(handler.provider)) {
      result_.faults.push_back(fmt::format("{}: roost.toml has no [provider.{}]", subject, handler.provider));
    }
    if (const auto connector = connectors_.find(handler.provider); connector != connectors_.end()) {
      attempt(subject, [&] { providers::checkBinding(*connector->second, runtime::bindingOf(handler)); });
    }
  }

  void findStrays(const deployment::DeployFolder& folder) {
    for (const auto& entry : fs::directory_iterator(folder.path())) {
      const fs::path name = entry.path().filename();
      const bool isCompanion = name.extension() == ".toml" || name.extension() == ".libs";
      if (!isCompanion || !deployment::isLibraryName(name.native()) || folder.bundle(name.stem()).exists()) continue;
      result_.warnings.push_back(
          fmt::format("deploy/{} has no effect, as there is no {}.so", name.string(), name.stem().string()));
    }
  }

  fs::path home_;
  std::optional<config::Configuration> configuration_;
  std::map<std::string, std::shared_ptr<const providers::Connector>> connectors_;  // of those with a good URL
  std::map<std::string, std::string> owners_;                                      // handler to library
  HomeCheck result_;
};

}  // namespace

HomeCheck checkHome(const fs::path& home) { return Checker(home).run(); }

}  // namespace roost::cli
