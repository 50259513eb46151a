#include "runtime/runtime.hpp"

#include "runtime/debug_door.hpp"
#include "runtime/library.hpp"

#include <algorithm>

namespace roost::runtime {
namespace {

constexpr std::chrono::milliseconds dozeLength{1};

DeploymentState stateOf(deployment::DeploymentReport::State state) {
  using Reported = deployment::DeploymentReport::State;
  switch (state) {
    case Reported::Deploying: return DeploymentState::Deploying;
    case Reported::Running: return DeploymentState::Running;
    case Reported::Failed: return DeploymentState::Failed;
    default: return DeploymentState::Undeployed;
  }
}

/// Somebody waiting for a deployment's result.
struct Waiter {
  std::function<void(const DeploymentStatus&)> settled;
  std::optional<deployment::DeploymentReport> report;
};

struct WaiterHandle final : platform::EventLoop::Registration {
  std::shared_ptr<Waiter> waiter = std::make_shared<Waiter>();
};

}  // namespace

class Runtime::Supervisor final : public Surroundings, private deployment::DeploymentEvents {
 public:
  Supervisor(platform::EventLoop& loop, Options options)
      : loop_(loop),
        options_(std::move(options)),
        deployer_(options_.home, loop, *this),
        debugDoor_(loop, options_.home, std::bind_front(&Supervisor::onDebugger, this)) {}

  platform::EventLoop& loop() override { return loop_; }
  const Options& options() const override { return options_; }
  deployment::Deployer& deployer() override { return deployer_; }

  void checkUnclaimed(std::string_view handler, std::string_view asking) override {
    for (const auto& [name, library] : libraries_) {
      if (name == asking || !library.claims(handler)) continue;
      someoneWantsName_ = true;
      throw std::runtime_error(fmt::format("the name \"{}\" already belongs to {}.so", handler, name));
    }
  }

  void onNamesFreed() override {
    if (std::exchange(someoneWantsName_, false) && !stopping_) deployer_.retryFailed();
  }

 private:
  friend class Runtime;

  void onCandidate(deployment::VersionPointer version) override {
    if (!stopping_) libraryNamed(version->library).offer(version);
  }

  void onRemoved(const std::string& library) override {
    if (const auto found = libraries_.find(library); found != libraries_.end()) found->second.remove();
  }

  void onDebugger(const DebugRequest& request, platform::FileDescriptor& socket) {
    if (stopping_) throw std::runtime_error("the container is stopping");
    Library& library = libraryNamed(request.library);
    deployment::Version version{.library = request.library, .id = "debug", .file = request.file};
    version.descriptor = library.deployed() ? library.deployed()->descriptor
                                            : config::parseDescriptor(request.descriptor, request.library + ".toml");
    library.debug(std::make_shared<const deployment::Version>(std::move(version)), std::move(socket));
  }

  Library& libraryNamed(const std::string& name) { return libraries_.try_emplace(name, *this, name).first->second; }

  Handler* findHandler(std::string_view name) const {
    for (const auto& [libraryName, library] : libraries_) {
      if (Handler* const handler = library.find(name)) return handler;
    }
    return nullptr;
  }

  DeploymentStatus statusOf(const deployment::DeploymentReport& report) const {
    DeploymentStatus status{report.library, stateOf(report.state), report.error, report.version};
    if (const auto found = libraries_.find(report.library); found != libraries_.end()) found->second.describe(status);
    return status;
  }

  /// The deployer calls a library undeployed before its handlers have drained; a waiter hears of it after.
  void answerWaiters() {
    for (const std::weak_ptr<Waiter>& reference : std::exchange(waiters_, {})) {
      const std::shared_ptr<Waiter> waiter = reference.lock();
      if (!waiter) continue;
      const DeploymentStatus status = statusOf(*waiter->report);
      const auto library = libraries_.find(status.library);
      if (status.state == DeploymentState::Undeployed && library != libraries_.end() && library->second.isLeaving()) {
        waiters_.push_back(waiter);
      } else {
        waiter->settled(status);
      }
    }
  }

  platform::EventLoop& loop_;
  Options options_;
  deployment::Deployer deployer_;
  std::map<std::string, Library, std::less<>> libraries_;
  DebugDoor debugDoor_;
  std::vector<std::weak_ptr<Waiter>> waiters_;  // those that have their report
  bool someoneWantsName_ = false;
  bool stopping_ = false;
  std::function<void()> stopped_;
  platform::EventLoop::Handle doze_;
};

Runtime::Runtime(platform::EventLoop& loop, Options options)
    : supervisor_(std::make_unique<Supervisor>(loop, std::move(options))) {}

Runtime::~Runtime() = default;

bool Runtime::poll() {
  auto& libraries = supervisor_->libraries_;
  bool more = false;
  for (auto entry = libraries.begin(); entry != libraries.end();) {
    more |= entry->second.poll(supervisor_->doze_ != nullptr);
    entry = entry->second.isGone() ? libraries.erase(entry) : std::next(entry);
  }
  if (!supervisor_->waiters_.empty()) supervisor_->answerWaiters();
  if (supervisor_->stopped_ && libraries.empty()) {
    std::exchange(supervisor_->stopped_, nullptr)();
    return true;
  }
  return more;
}

void Runtime::flush() {
  for (auto& [name, library] : supervisor_->libraries_) library.flush();
}

bool Runtime::prepareToSleep() {
  if (supervisor_->stopped_ && supervisor_->libraries_.empty()) return false;
  bool dozes = false;
  for (auto& [name, library] : supervisor_->libraries_) {
    if (!library.prepareToSleep(dozes)) return false;
  }
  platform::EventLoop::Handle& doze = supervisor_->doze_;
  if (dozes && !doze) doze = supervisor_->loop_.after(dozeLength, [&doze] { doze.reset(); });
  return true;
}

void Runtime::stop(std::function<void()> stopped) {
  supervisor_->stopping_ = true;
  supervisor_->stopped_ = std::move(stopped);
  for (auto& [name, library] : supervisor_->libraries_) library.remove();
}

void Runtime::setDrainTimeout(Duration timeout) { supervisor_->options_.drainTimeout = timeout; }

deployment::Deployer& Runtime::deployer() { return supervisor_->deployer_; }

Status Runtime::status() const {
  Status status;
  for (const auto& [name, library] : supervisor_->libraries_) library.describeHandlers(status.handlers);
  std::ranges::sort(status.handlers, {}, &HandlerStatus::name);
  for (const deployment::DeploymentReport& report : supervisor_->deployer_.report()) {
    status.deployments.push_back(supervisor_->statusOf(report));
  }
  return status;
}

bool Runtime::hasHandler(std::string_view handler) const { return supervisor_->findHandler(handler) != nullptr; }

void Runtime::setPaused(std::string_view name, bool paused) {
  if (Handler* const handler = supervisor_->findHandler(name)) handler->setPaused(paused);
}

platform::EventLoop::Handle Runtime::awaitDeployment(std::string_view library,
                                                     std::function<void(const DeploymentStatus&)> settled) {
  auto handle = std::make_unique<WaiterHandle>();
  handle->waiter->settled = std::move(settled);
  supervisor_->deployer_.await(std::string(library), [this, reference = std::weak_ptr(handle->waiter)](
                                                         const deployment::DeploymentReport& report) {
    if (const std::shared_ptr<Waiter> waiter = reference.lock()) {
      waiter->report = report;
      supervisor_->waiters_.push_back(waiter);
    }
  });
  return handle;
}

}  // namespace roost::runtime
