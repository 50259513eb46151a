#include "server/server.hpp"

#include "deployment/deployer.hpp"
#include "platform/log.hpp"
#include "posix/huge_pages.hpp"
#include "providers/providers.hpp"
#include "runtime/runtime.hpp"
#include "server/home_lock.hpp"
#include "server/listeners.hpp"
#include "server/service_manager.hpp"
#include "store/store.hpp"

#include <malloc.h>

#include <csignal>
#include <cstdlib>

namespace roost::server {
namespace {

constexpr auto longestSyncDelay = std::chrono::milliseconds(5);
constexpr auto shrinkDelay = std::chrono::seconds(1);
constexpr auto lastSyncTime = std::chrono::seconds(5);
constexpr auto goodbyeTime = std::chrono::milliseconds(500);
constexpr auto longestSleep = std::chrono::hours(24);

void configureLog(const config::Log& settings) {
  log::configure(settings.format == config::Log::Format::Json ? log::Format::Json : log::Format::Text,
                 static_cast<log::Level>(settings.level));
}

store::Limits storeLimits(const config::Limits& limits) {
  return {limits.memory, limits.disk != 0 ? std::optional(limits.disk) : std::nullopt};
}

bool needsRestart(std::string_view key) {
  if (key.starts_with("provider.") || key.starts_with("bridge.")) return true;
  return key.starts_with("listen.") && !key.ends_with(".certificate") && !key.ends_with(".key");
}

std::vector<admin::BridgeReport> describe(const std::vector<providers::BridgeStatus>& bridges) {
  const auto end = [](const Destination& destination, const std::string& provider) {
    return destination.toString() + (provider.empty() ? "" : " on " + provider);
  };
  std::vector<admin::BridgeReport> reports;
  for (const auto& [name, settings, outage, forwarded] : bridges) {
    reports.push_back(
        {name, end(settings.from, settings.fromProvider), end(settings.to, settings.toProvider), outage, forwarded});
  }
  return reports;
}

/// Members are in order of dependence: each may use those above it.
class Server {
 public:
  Server(std::filesystem::path home, config::Configuration configuration)
      : home_(std::move(home)), atStart_(std::move(configuration)) {
    connections_.configure(atStart_.limits.connections, atStart_.limits.handshakeTimeout);
    listeners_.open({connections_, protocols_, admin_});
  }

  void serve() {
    announce();
    while (!drained_) turn();
    turnUntil([this] { return providers_.finish(); }, lastSyncTime);

    // Whatever was accepted is confirmed before the goodbye, so that no client has to guess.
    listeners_.close();
    connections_.stopReading();
    turnUntil([this] { return store_.storage().firstUnsynced() == broker::noSequence; }, lastSyncTime);
    connections_.closeAll("the container is stopping");
    turnUntil([this] { return connections_.size() == 0; }, goodbyeTime);
    store_.close();
    log::info("stopped");
  }

 private:
  void turn() {
    loop_.gather(idle_ && runtime_.prepareToSleep());
    broker_.setTime(platform::wallTime());
    loop_.runGathered();

    bool more = store_.poll();
    more |= runtime_.poll();
    more |= admin_.poll();
    more |= providers_.poll();
    more |= broker_.dispatch();
    more |= providers_.flush();
    runtime_.flush();
    more |= connections_.flush();
    more |= broker_.wantsDispatch();
    more |= flushStore(more ? store::Leisure::Busy : store::Leisure::Idle);

    idle_ = !more;
    if (store_.canShrink()) shrinkAlarm_.ringBy(loop_.now() + shrinkDelay);
    if (const auto due = idle_ ? broker_.nextDeadline() : std::nullopt) wakeAt(*due);
  }

  /// Acknowledgements that nobody awaits go with the next sync, or after a moment by themselves.
  bool flushStore(store::Leisure leisure) {
    if (std::exchange(flushDue_, false) || stopping_ || !broker_.syncCanWait()) return store_.flush(leisure);
    flushAlarm_.ringBy(loop_.now() + longestSyncDelay);
    return false;
  }

  void wakeAt(Timestamp due) {
    // The broker's clock is rounded down, so the same deadline must not set the alarm again in each turn.
    if (brokerDue_ && *brokerDue_ <= due) return;
    brokerDue_ = due;
    brokerAlarm_ = loop_.after(std::min<Duration>(due - broker_.now(), longestSleep), [this] { brokerDue_.reset(); });
  }

  void turnUntil(const std::function<bool()>& condition, Duration patience) {
    bool timedOut = false;
    const Loop::Handle timer = loop_.after(patience, [&] { timedOut = true; });
    idle_ = false;
    do {
      turn();
    } while (!timedOut && !condition());
  }

  store::Recovery recover() {
    const store::Recovery recovery = store_.recover(broker_.contents());
    broker_.setTime(platform::wallTime());
    return recovery;
  }

  void announce() {
    if (!recovery_.closedCleanly) log::warning("the last run did not stop cleanly; its journal is recovered");
    for (const admin::ListenerReport& listener : listeners_.report()) {
      log::info("listening for {} on {}{}", listener.protocol, listener.address, listener.tls ? " with TLS" : "");
    }
    if (!atStart_.listeners.empty() && !atStart_.anonymous && !admin_.hasUsers()) {
      log::warning("no user can log in to the listeners yet; add one with: roost user add NAME");
    }
    log::info("Roost {} is serving {} (stored messages: {})", ROOST_VERSION, home_.string(), recovery_.messages);
    ServiceManager::ready();
  }

  void stop() {
    if (std::exchange(stopping_, true)) {
      log::info("stopping now; running calls roll back");
      drained_ = true;
      return;
    }
    log::info("stopping: waiting for running calls");
    ServiceManager::stopping();
    runtime_.stop([this] { drained_ = true; });
  }

  void reload() {
    if (stopping_) return;
    ServiceManager::reloading();
    if (auto next = readConfiguration()) apply(std::move(*next));
    ServiceManager::ready();
  }

  std::optional<config::Configuration> readConfiguration() {
    try {
      config::Configuration next = config::loadConfiguration(home_);
      listeners_.reconfigure(next);
      return next;
    } catch (const std::exception& error) {
      log::error("reload failed, and the old configuration stays in force: {}", error.what());
      return std::nullopt;
    }
  }

  void apply(config::Configuration next) {
    for (const config::Change& change : config::changes(inForce_, next)) {
      if (!needsRestart(change.key)) log::audit("", "reload: applied " + change.text);
    }
    for (const config::Change& change : config::changes(atStart_, next)) {
      if (needsRestart(change.key)) log::warning("reload: needs a restart: {}", change.text);
    }
    inForce_ = std::move(next);
    broker_.setLimits(inForce_.limits.broker);
    store_.setLimits(storeLimits(inForce_.limits));
    protocols_.setTimeouts({.handshake = inForce_.limits.handshakeTimeout});
    runtime_.setDrainTimeout(inForce_.limits.drainTimeout);
    connections_.configure(inForce_.limits.connections, inForce_.limits.handshakeTimeout);
    runtime_.deployer().retryFailed();
    log::audit("", "reloaded the configuration");
    configureLog(inForce_.log);
  }

  admin::ServerReport report() const {
    return {started_,
            stopping_,
            connections_.size(),
            connections_.limit(),
            listeners_.report(),
            listeners_.consoleUrl(),
            describe(providers_.bridges())};
  }

  const std::filesystem::path home_;
  const config::Configuration atStart_;
  config::Configuration inForce_ = atStart_;
  const Timestamp started_ = platform::wallTime();
  bool idle_ = false;
  bool stopping_ = false;
  bool drained_ = false;
  bool flushDue_ = false;

  Loop loop_;
  Loop::Handle stopSignals_ = loop_.whenSignalled({SIGTERM, SIGINT}, [this] { stop(); });
  Loop::Handle reloadSignal_ = loop_.whenSignalled({SIGHUP}, [this] { reload(); });
  Alarm flushAlarm_{loop_, [this] { flushDue_ = true; }};
  Alarm shrinkAlarm_{loop_, [this] { store_.shrink(); }};
  Loop::Handle brokerAlarm_;
  std::optional<Timestamp> brokerDue_;
  ServiceManager serviceManager_{loop_};
  Listeners listeners_{loop_, home_, atStart_};

  store::Store store_{home_ / "data" / "journal", storeLimits(atStart_.limits), [this] { loop_.post([] {}); }};
  broker::Broker broker_{store_.storage(), atStart_.limits.broker,
                         static_cast<std::uint64_t>(started_.time_since_epoch().count())};
  const store::Recovery recovery_ = recover();
  protocols::Protocols protocols_{broker_, {.handshake = atStart_.limits.handshakeTimeout}};
  providers::Providers providers_{loop_, broker_, atStart_, home_};
  runtime::Runtime runtime_{loop_,
                            {.home = home_,
                             .drainTimeout = atStart_.limits.drainTimeout,
                             .providers = providers_.byName(),
                             .isPaused = [this](std::string_view handler) { return broker_.isPaused(handler); }}};
  admin::Admin admin_{{home_, loop_, broker_, store_, runtime_, [this] { return report(); },
                       [this](const std::string& user) { connections_.closeUser(user, "this login has changed"); }}};
  Connections connections_{loop_};
};

}  // namespace

void run(const std::filesystem::path& home) {
  deployment::checkDeployFolder(home);
  config::Configuration configuration = config::loadConfiguration(home);
  configureLog(configuration.log);
  // A closed log pipe or a limit on file size is an error for whoever writes, not a reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Or the memory of each large message goes back to the system, and the next one pays a fault for each page.
  for (const int threshold : {M_MMAP_THRESHOLD, M_TRIM_THRESHOLD}) ::mallopt(threshold, posix::hugeBlockBytes);

  const platform::FileDescriptor lock = lockHome(home);
  Server server(home, std::move(configuration));
  try {
    server.serve();
  } catch (const std::exception& error) {
    // Destructors would go on using a store whose state is unknown. The workers die with this thread.
    log::error("stopping at once: {}", error.what());
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace roost::server
