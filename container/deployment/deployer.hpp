// Watches HOME/deploy, and turns what appears there into checked versions for the runtime to try. Call it on the event
// loop's thread, where its events and callbacks also run, never from inside a call; it does all file work on its own.
#pragma once

#include "deployment/version.hpp"
#include "platform/event_loop.hpp"

namespace roost::deployment {

class FileThread;
struct Files;
struct Finding;

class DeploymentEvents {
 public:
  virtual ~DeploymentEvents() = default;

  /// Try this version, then answer with markFailed, or with markGood and later markServing. It supersedes an earlier
  /// candidate of the library, which needs no answer then. When a library fails with nothing serving, as after a
  /// restart, its last good version comes here next.
  virtual void onCandidate(VersionPointer version) = 0;

  /// The library has left deploy/: stop it and any candidate.
  virtual void onRemoved(const std::string& library) = 0;
};

struct DeploymentReport {
  /// Of the files now in deploy/. A failed library may still have an earlier version serving.
  enum class State { Deploying, Running, Failed, Undeployed };
  std::string library;
  State state = State::Deploying;
  std::string error;
  std::string version;  // the id that is serving, or empty
};

/// Throws std::runtime_error if the home has no deploy/, or one that everybody may write to.
void checkDeployFolder(const std::filesystem::path& home);

class Deployer {
 public:
  /// Calls checkDeployFolder, then starts on what is there without delay. `loop` and `events` outlive it.
  Deployer(const std::filesystem::path& home, platform::EventLoop& loop, DeploymentEvents& events);
  Deployer(const Deployer&) = delete;
  Deployer& operator=(const Deployer&) = delete;
  ~Deployer();

  /// Syncs the version as the last good one, then calls `done`. If that fails, so does the candidate, and `done` gets
  /// false.
  void markGood(const VersionPointer& version, std::function<void(bool synced)> done);
  void markServing(const VersionPointer& version);

  /// Logs the reason and shows it in the report, as for a library that fails the checks made here.
  void markFailed(const VersionPointer& version, const std::string& reason);

  /// Tries each failed library again: for when a handler's name is freed, or the configuration is reloaded.
  void retryFailed();

  std::vector<DeploymentReport> report() const;

  /// Looks at the library's files now, with no settling time or grace, and calls back once what it found is serving,
  /// has failed or is Undeployed.
  void await(const std::string& library, std::function<void(const DeploymentReport&)> settled);

  /// Whether all that was in deploy/ at the start is serving or has failed.
  bool hasStarted() const;

  /// Newest first. It outlasts an undeploy.
  std::vector<KeptVersion> history(const std::string& library) const;

  struct Rollback {
    std::string error;  // empty if the files are in deploy/, from where they deploy like any others
    std::string version;
  };

  /// Puts a kept version back into deploy/: the one whose id starts with `id`, or, if that is empty, the newest that
  /// is not there now.
  void rollback(const std::string& library, const std::string& id, std::function<void(const Rollback&)> done);

  /// Copies deploy/ and the kept versions into another home, then calls `done` with an error or an empty string.
  void backup(const std::filesystem::path& otherHome, std::function<void(const std::string& error)> done);

 private:
  using Done = std::function<void(const std::string& error)>;

  struct Library {
    DeploymentReport report;
    VersionPointer candidate;  // offered and not yet answered
    VersionPointer held;       // waits for the versions that served before the restart
    std::string currentId;     // of the files in deploy/; empty if they failed the checks
    bool isRestoring = false;
    Duration restoreDelay = std::chrono::seconds(1);
    platform::EventLoop::Handle restoreTimer;
    std::vector<std::function<void(const DeploymentReport&)>> waiting;

    bool needsRestoring() const { return report.version.empty() && !candidate && !held; }
  };

  void post(std::function<void()> callback);
  void inBackground(std::function<void(Files&)> work, Done done);
  Library* find(const std::string& name);
  std::string lastGoodOf(const std::string& name) const;
  bool isQuiet() const;
  void releaseHeld();
  void onFinding(const Finding& finding);
  void offer(Library& library, const VersionPointer& version);
  void conclude(Library& library, const std::string& failedId = {});
  void answerWaiting(Library& library);
  void restore(Library& library, const std::string& id);
  void remove(Library& library);

  platform::EventLoop& loop_;
  DeploymentEvents& events_;
  std::map<std::string, Library> libraries_;
  std::map<std::string, History> histories_;  // a copy of the archive's
  bool hasScanned_ = false;
  bool isHolding_ = true;
  mutable bool hasStarted_ = false;
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
  std::unique_ptr<FileThread> thread_;  // last, as it posts from its start to its end
};

}  // namespace roost::deployment
