#include "deployment/deployer.hpp"

#include "deployment/file_thread.hpp"
#include "platform/log.hpp"

#include <algorithm>

namespace roost::deployment {
namespace {

using Files = FileThread::Files;
using State = DeploymentReport::State;
using namespace std::chrono_literals;

constexpr Duration firstRestoreDelay = 1s;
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

}  // namespace

class Deployer::Implementation {
 public:
  struct Library {
    DeploymentReport report;
    VersionPointer candidate;  // offered and not yet answered
    std::string currentId;     // of the files in deploy/; empty if they failed the checks
    bool isRestoring = false;
    Duration restoreDelay = firstRestoreDelay;
    platform::EventLoop::Handle restoreTimer;
    std::vector<std::function<void(const DeploymentReport&)>> waiting;
  };

  Implementation(const std::filesystem::path& home, platform::EventLoop& loop, DeploymentEvents& events)
      : loop_(loop),
        events_(events),
        thread(
            home, [this](Finding finding) { post([this, found = std::move(finding)] { onFinding(found); }); },
            [this](Files& files) {
              histories = files.archive.histories();
              files.scanner.afterFirstScan([this] { post([this] { hasScanned = true; }); });
            }) {}

  /// From the file thread to the loop's. It is dropped if the deployer is gone by then.
  void post(std::function<void()> callback) {
    loop_.post([alive = std::weak_ptr(alive_), callback = std::move(callback)] {
      if (!alive.expired()) callback();
    });
  }

  /// Runs `work` on the file thread, then gives its error, or an empty string, to `done` on the loop's.
  void inBackground(std::function<void(Files&)> work, std::function<void(const std::string&)> done) {
    thread.run([this, work = std::move(work), done = std::move(done)](Files& files) mutable {
      std::string error = attempt([&] { work(files); });
      post([done = std::move(done), error = std::move(error)] { done(error); });
    });
  }

  /// Runs a change to the archive, and then brings `histories` up to date.
  void record(const std::string& name, std::function<void(Archive&)> change,
              std::function<void(const std::string&)> done) {
    auto history = std::make_shared<History>();
    inBackground(
        [=](Files& files) {
          change(files.archive);
          *history = files.archive.history(name);
        },
        [=, this](const std::string& error) {
          if (error.empty() && !history->versions.empty()) histories[name] = *history;
          done(error);
        });
  }

  /// The library, if this version is the one that it last offered.
  Library* offering(const VersionPointer& version) {
    const auto found = libraries.find(version->library);
    return found != libraries.end() && found->second.candidate == version ? &found->second : nullptr;
  }

  void fail(Library& library, const std::string& reason) {
    DeploymentReport& report = library.report;
    report.state = State::Failed;
    if (std::exchange(report.error, reason) == reason) return;
    const std::string outcome = report.version.empty() ? "" : fmt::format("; version {} keeps serving", report.version);
    log::write(log::Level::Error, {.library = report.library},
               fmt::format("{} failed to deploy: {}{}", report.library, reason, outcome));
  }

  /// Does what follows once a version has been refused, has failed or is serving.
  void conclude(Library& library, const std::string& failedId = {}) {
    const std::string name = library.report.library;
    thread.run([name](Files& files) { files.archive.prune(name); });
    answerWaiting(library);
    const auto history = histories.find(name);
    const std::string lastGood = history == histories.end() ? "" : history->second.lastGood();
    if (!needsRestoring(library) || lastGood.empty()) return;
    if (failedId != lastGood) return restore(library, lastGood);
    // It has worked before, so what stops it now, such as a database that is not up yet, may pass.
    library.restoreTimer = loop_.after(library.restoreDelay, [=, this, &library] { restore(library, lastGood); });
    library.restoreDelay = std::min(2 * library.restoreDelay, longestRestoreDelay);
  }

  void answerWaiting(Library& library) {
    if (library.report.state == State::Deploying) return;
    for (auto& settled : std::exchange(library.waiting, {})) {
      post([settled = std::move(settled), report = library.report] { settled(report); });
    }
  }

  std::map<std::string, Library> libraries;
  std::map<std::string, History> histories;
  bool hasScanned = false;
  bool hasStarted = false;

 private:
  static bool needsRestoring(const Library& library) { return library.report.version.empty() && !library.candidate; }

  void onFinding(const Finding& finding) {
    Library& library = libraries[finding.library];
    library.report.library = finding.library;
    library.currentId = finding.version ? finding.version->id : "";
    library.restoreTimer.reset();
    if (finding.version) {
      library.report.state = State::Deploying;
      library.report.error.clear();
      offer(library, finding.version);
    } else if (!finding.error.empty()) {
      fail(library, finding.error);
      conclude(library);
    } else {
      remove(library);
    }
  }

  void offer(Library& library, const VersionPointer& version) {
    library.candidate = version;
    events_.onCandidate(version);
  }

  void remove(Library& library) {
    const std::string name = library.report.library;
    library.report = {.library = name, .state = State::Undeployed};
    answerWaiting(library);
    libraries.erase(name);
    if (const auto history = histories.find(name); history != histories.end()) history->second.undeployed = true;
    thread.run([name](Files& files) {
      files.archive.markUndeployed(name);
      files.archive.prune(name);
    });
    events_.onRemoved(name);
  }

  void restore(Library& library, const std::string& id) {
    const std::string name = library.report.library;
    auto version = std::make_shared<VersionPointer>();
    library.isRestoring = true;
    inBackground([=](Files& files) { *version = files.archive.open(name, id); },
                 [=, this](const std::string& error) {
                   const auto found = libraries.find(name);
                   if (found == libraries.end()) return;
                   found->second.isRestoring = false;
                   if (!error.empty()) return log::error("cannot return to version {} of {}: {}", id, name, error);
                   if (needsRestoring(found->second)) offer(found->second, *version);
                 });
  }

  platform::EventLoop& loop_;
  DeploymentEvents& events_;
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();

 public:
  FileThread thread;  // last, as it uses the other members from its start to its end
};

void checkDeployFolder(const std::filesystem::path& home) { const DeployFolder checked(home); }

Deployer::Deployer(const std::filesystem::path& home, platform::EventLoop& loop, DeploymentEvents& events)
    : implementation_(std::make_unique<Implementation>(home, loop, events)) {}

Deployer::~Deployer() = default;

void Deployer::markGood(const VersionPointer& version, std::function<void(bool)> done) {
  const bool isDeployed = implementation_->libraries.contains(version->library);
  implementation_->record(
      version->library,
      [=](Archive& archive) {
        if (isDeployed) archive.markGood(*version);
      },
      [=, this](const std::string& error) {
        if (!error.empty()) markFailed(version, "cannot keep this version: " + error);
        done(error.empty());
      });
}

void Deployer::markServing(const VersionPointer& version) {
  const auto found = implementation_->libraries.find(version->library);
  if (found == implementation_->libraries.end()) return;
  Implementation::Library& library = found->second;
  library.report.version = version->id;
  if (library.candidate != version) return;
  library.candidate = nullptr;
  if (version->id == library.currentId) {
    library.report.state = State::Running;
    library.report.error.clear();
  }
  implementation_->conclude(library);
}

void Deployer::markFailed(const VersionPointer& version, const std::string& reason) {
  Implementation::Library* library = implementation_->offering(version);
  if (library == nullptr) return;
  library->candidate = nullptr;
  if (version->id == library->currentId) {
    implementation_->fail(*library, reason);
  } else {
    log::error("version {} of {} did not start: {}", version->id, version->library, reason);
  }
  implementation_->conclude(*library, version->id);
}

void Deployer::retryFailed() {
  for (const auto& [name, library] : implementation_->libraries) {
    if (library.report.state != State::Failed) continue;
    implementation_->thread.run([failed = name](Files& files) { files.scanner.retake(failed); });
  }
}

std::vector<DeploymentReport> Deployer::report() const {
  std::vector<DeploymentReport> reports;
  for (const auto& [name, library] : implementation_->libraries) reports.push_back(library.report);
  return reports;
}

void Deployer::await(const std::string& library, std::function<void(const DeploymentReport&)> settled) {
  Implementation& self = *implementation_;
  const auto join = [&self, library, settled = std::move(settled)] {
    const auto found = self.libraries.find(library);
    if (found == self.libraries.end()) return settled({.library = library, .state = State::Undeployed});
    found->second.waiting.push_back(settled);
    self.answerWaiting(found->second);
  };
  if (!isLibraryName(library)) return self.post(join);
  self.thread.run([=, &self](Files& files) { files.scanner.lookNow(library, [=, &self] { self.post(join); }); });
}

bool Deployer::hasStarted() const {
  Implementation& self = *implementation_;
  const auto isBusy = [](const auto& entry) { return entry.second.candidate || entry.second.isRestoring; };
  self.hasStarted = self.hasStarted || (self.hasScanned && std::ranges::none_of(self.libraries, isBusy));
  return self.hasStarted;
}

std::vector<KeptVersion> Deployer::history(const std::string& library) const {
  const auto found = implementation_->histories.find(library);
  return found == implementation_->histories.end() ? std::vector<KeptVersion>() : found->second.versions;
}

void Deployer::rollback(const std::string& library, const std::string& id, std::function<void(const Rollback&)> done) {
  auto installed = std::make_shared<std::string>();
  implementation_->inBackground(
      [=](Files& files) {
        if (!isLibraryName(library)) throw std::runtime_error(fmt::format("\"{}\" is not a library's name", library));
        *installed = reinstall(files, library, id);
      },
      [=](const std::string& error) { done({.error = error, .version = *installed}); });
}

void Deployer::backup(const std::filesystem::path& otherHome, std::function<void(const std::string&)> done) {
  implementation_->inBackground(
      [=](Files& files) {
        files.folder.copyTo(otherHome / "deploy");
        files.archive.copyTo(otherHome);
      },
      std::move(done));
}

}  // namespace roost::deployment
