#include "deployment/deployer.hpp"

#include "deployment/file_thread.hpp"
#include "platform/log.hpp"

#include <algorithm>

namespace roost::deployment {
namespace {

using State = DeploymentReport::State;
using namespace std::chrono_literals;

constexpr Duration longestRestoreDelay = 1min;

/// Returns the error, or an empty string.
std::string attempt(const std::function<void()>& work) {
  try {
    work();
    return {};
  } catch (const std::exception& error) {
    return error.what();
  }
}

/// Returns the id of the version that it installed.
std::string reinstall(Files& files, const std::string& library, const std::string& wanted) {
  const std::vector<KeptVersion> kept = files.archive.history(library).versions;
  std::string present;
  attempt([&] { present = files.folder.bundle(library).hash(); });
  const auto isChosen = [&](const KeptVersion& version) {
    return wanted.empty() ? version.id != present : version.id.starts_with(wanted);
  };
  const auto chosen = std::ranges::find_if(kept, isChosen);
  if (chosen == kept.end()) {
    throw std::runtime_error(fmt::format("{} has no {}; `roost history` lists the kept ones", library,
                                         wanted.empty() ? "earlier version" : "version " + wanted));
  }
  if (!wanted.empty() && std::ranges::count_if(kept, isChosen) > 1) {
    throw std::runtime_error(fmt::format("several versions of {} start with {}", library, wanted));
  }
  files.archive.open(library, chosen->id);
  files.folder.install(files.archive.bundle(library, chosen->id), DeployFolder::Leftovers::Remove);
  return chosen->id;
}

void fail(DeploymentReport& report, const std::string& reason) {
  report.state = State::Failed;
  if (std::exchange(report.error, reason) == reason) return;
  const std::string outcome = report.version.empty() ? "" : fmt::format("; version {} keeps serving", report.version);
  log::write(log::Level::Error, {.library = report.library},
             fmt::format("{} failed to deploy: {}{}", report.library, reason, outcome));
}

}  // namespace

void checkDeployFolder(const std::filesystem::path& home) { const DeployFolder checked(home); }

Deployer::Deployer(const std::filesystem::path& home, platform::EventLoop& loop, DeploymentEvents& events)
    : loop_(loop), events_(events) {
  const auto report = [this](Finding finding) { post([this, found = std::move(finding)] { onFinding(found); }); };
  thread_ = std::make_unique<FileThread>(home, report, [this](Files& files) {
    histories_ = files.archive.histories();
    files.scanner.afterFirstScan([this] {
      post([this] {
        hasScanned_ = true;
        releaseHeld();
      });
    });
  });
}

Deployer::~Deployer() = default;

void Deployer::markGood(const VersionPointer& version, std::function<void(bool)> done) {
  const bool isDeployed = libraries_.contains(version->library);
  auto history = std::make_shared<History>();
  const auto record = [=](Files& files) {
    if (isDeployed) files.archive.markGood(*version);
    *history = files.archive.history(version->library);
  };
  inBackground(record, [=, this](const std::string& error) {
    if (!error.empty()) {
      markFailed(version, "cannot keep this version: " + error);
    } else if (libraries_.contains(version->library)) {
      histories_[version->library] = *history;
    }
    done(error.empty());
  });
}

void Deployer::markServing(const VersionPointer& version) {
  Library* library = find(version->library);
  if (library == nullptr) return;
  if (std::exchange(library->report.version, version->id) != version->id) {
    log::write(log::Level::Info, {.library = version->library},
               fmt::format("{} is running version {}", version->library, version->id));
  }
  if (library->candidate != version) return;
  library->candidate = nullptr;
  if (version->id == library->currentId) {
    library->report.state = State::Running;
    library->report.error.clear();
  }
  conclude(*library);
}

void Deployer::markFailed(const VersionPointer& version, const std::string& reason) {
  Library* library = find(version->library);
  if (library == nullptr || library->candidate != version) return;
  library->candidate = nullptr;
  if (version->id == library->currentId) {
    fail(library->report, reason);
  } else {
    log::error("version {} of {} did not start: {}", version->id, version->library, reason);
  }
  conclude(*library, version->id);
}

void Deployer::retryFailed() {
  for (const auto& [name, library] : libraries_) {
    if (library.report.state != State::Failed) continue;
    thread_->run([failed = name](Files& files) { files.scanner.retake(failed); });
  }
}

std::vector<DeploymentReport> Deployer::report() const {
  std::vector<DeploymentReport> reports;
  reports.reserve(libraries_.size());
  for (const auto& [name, library] : libraries_) reports.push_back(library.report);
  return reports;
}

void Deployer::await(const std::string& library, std::function<void(const DeploymentReport&)> settled) {
  const auto join = [this, library, settled = std::move(settled)] {
    Library* found = find(library);
    if (found == nullptr) return settled({.library = library, .state = State::Undeployed});
    found->waiting.push_back(settled);
    answerWaiting(*found);
  };
  if (!isLibraryName(library)) return post(join);
  thread_->run([=, this](Files& files) { files.scanner.lookNow(library, [=, this] { post(join); }); });
}

bool Deployer::hasStarted() const {
  hasStarted_ = hasStarted_ || (!isHolding_ && isQuiet());
  return hasStarted_;
}

std::vector<KeptVersion> Deployer::history(const std::string& library) const {
  const auto found = histories_.find(library);
  return found == histories_.end() ? std::vector<KeptVersion>() : found->second.versions;
}

void Deployer::rollback(const std::string& library, const std::string& id, std::function<void(const Rollback&)> done) {
  auto installed = std::make_shared<std::string>();
  const auto install = [=](Files& files) {
    if (!isLibraryName(library)) throw std::runtime_error(fmt::format("\"{}\" is not a library's name", library));
    *installed = reinstall(files, library, id);
  };
  inBackground(install, [=](const std::string& error) { done({.error = error, .version = *installed}); });
}

void Deployer::backup(const std::filesystem::path& otherHome, Done done) {
  const auto copy = [=](Files& files) {
    files.folder.copyTo(otherHome / "deploy");
    files.archive.copyTo(otherHome);
  };
  inBackground(copy, std::move(done));
}

/// From either thread to the loop's. It is dropped if the deployer is gone by then.
void Deployer::post(std::function<void()> callback) {
  loop_.post([alive = std::weak_ptr(alive_), callback = std::move(callback)] {
    if (!alive.expired()) callback();
  });
}

/// Runs `work` on the file thread, then gives its error, or an empty string, to `done` on the loop's.
void Deployer::inBackground(std::function<void(Files&)> work, Done done) {
  thread_->run([this, work = std::move(work), done = std::move(done)](Files& files) mutable {
    std::string error = attempt([&] { work(files); });
    post([done = std::move(done), error = std::move(error)] { done(error); });
  });
}

Deployer::Library* Deployer::find(const std::string& name) {
  const auto found = libraries_.find(name);
  return found == libraries_.end() ? nullptr : &found->second;
}

std::string Deployer::lastGoodOf(const std::string& name) const {
  const auto history = histories_.find(name);
  return history == histories_.end() ? "" : history->second.lastGood();
}

bool Deployer::isQuiet() const {
  return std::ranges::none_of(libraries_,
                              [](const auto& entry) { return entry.second.candidate || entry.second.isRestoring; });
}

// After a restart, what has served comes up first, so that no newcomer can take a handler's name from it.
void Deployer::releaseHeld() {
  if (!isHolding_) return;
  post([this] {
    if (!hasScanned_ || !isQuiet()) return;
    isHolding_ = false;
    for (auto& [name, library] : libraries_) {
      if (library.held) offer(library, std::exchange(library.held, nullptr));
    }
  });
}

void Deployer::onFinding(const Finding& finding) {
  Library& library = libraries_[finding.library];
  library.report.library = finding.library;
  library.currentId = finding.version ? finding.version->id : "";
  library.restoreTimer.reset();
  library.held = nullptr;
  if (finding.version) {
    library.report.state = State::Deploying;
    library.report.error.clear();
    if (isHolding_ && !library.candidate && library.currentId != lastGoodOf(finding.library)) {
      library.held = finding.version;
    } else {
      offer(library, finding.version);
    }
  } else if (!finding.error.empty()) {
    fail(library.report, finding.error);
    conclude(library);
  } else {
    remove(library);
  }
}

void Deployer::offer(Library& library, const VersionPointer& version) {
  library.candidate = version;
  events_.onCandidate(version);
}

/// Does what follows once a version has been refused, has failed or is serving.
void Deployer::conclude(Library& library, const std::string& failedId) {
  const std::string name = library.report.library;
  thread_->run([name](Files& files) { files.archive.prune(name); });
  answerWaiting(library);
  releaseHeld();
  const std::string lastGood = lastGoodOf(name);
  if (!library.needsRestoring() || lastGood.empty()) return;
  if (failedId != lastGood) return restore(library, lastGood);
  // It has worked before, so what stops it now, such as a database that is not up yet, may pass.
  library.restoreTimer = loop_.after(library.restoreDelay, [=, this, &library] { restore(library, lastGood); });
  library.restoreDelay = std::min(2 * library.restoreDelay, longestRestoreDelay);
}

void Deployer::answerWaiting(Library& library) {
  if (library.report.state == State::Deploying) return;
  for (auto& settled : std::exchange(library.waiting, {})) {
    post([settled = std::move(settled), report = library.report] { settled(report); });
  }
}

void Deployer::restore(Library& library, const std::string& id) {
  const std::string name = library.report.library;
  auto version = std::make_shared<VersionPointer>();
  const auto open = [=](Files& files) { *version = files.archive.open(name, id); };
  library.isRestoring = true;
  inBackground(open, [=, this](const std::string& error) {
    Library* found = find(name);
    if (found == nullptr) return;
    found->isRestoring = false;
    releaseHeld();
    if (!error.empty()) return log::error("cannot return to version {} of {}: {}", id, name, error);
    if (found->needsRestoring()) offer(*found, *version);
  });
}

void Deployer::remove(Library& library) {
  const std::string name = library.report.library;
  log::write(log::Level::Info, {.library = name}, name + " has left deploy/ and is undeployed");
  library.report = {.library = name, .state = State::Undeployed};
  answerWaiting(library);
  libraries_.erase(name);
  if (const auto history = histories_.find(name); history != histories_.end()) history->second.undeployed = true;
  thread_->run([name](Files& files) {
    files.archive.markUndeployed(name);
    files.archive.prune(name);
  });
  releaseHeld();
  events_.onRemoved(name);
}

}  // namespace roost::deployment
