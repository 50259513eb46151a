// One library of the deploy folder through all its versions. At most one worker serves it, while at most one more
// starts up to take over: a new version, the same one again after a death or a leak, or a debugger. Broker thread only.
#pragma once

#include "deployment/deployer.hpp"
#include "runtime/shift.hpp"

#include <list>

namespace roost::runtime {

/// What libraries share.
class Surroundings {
 public:
  virtual platform::EventLoop& loop() = 0;
  virtual const Options& options() const = 0;
  virtual deployment::Deployer& deployer() = 0;

  /// Throws if another library has, or is about to have, a handler of this name.
  virtual void checkUnclaimed(std::string_view handler, std::string_view library) = 0;
  virtual void onNamesFreed() = 0;

 protected:
  ~Surroundings() = default;
};

class Library {
 public:
  Library(Surroundings& surroundings, std::string name);

  void offer(deployment::VersionPointer version);

  /// Hands the library to the process at the other end of `socket`, until that leaves.
  void debug(deployment::VersionPointer version, platform::FileDescriptor socket);

  /// Drains and ends its workers and forgets its handlers. A later offer starts afresh.
  void remove();

  /// The version to which it returns after a death or a debugger; null if there is none.
  const deployment::VersionPointer& deployed() const { return deployed_; }

  /// Whether nothing of it is left.
  bool isGone() const { return !deployed_ && !shift_ && !successor_ && leaving_.empty(); }
  bool isLeaving() const { return removeBy_.has_value(); }
  bool claims(std::string_view handler) const;
  Handler* find(std::string_view handler) const;

  bool poll(bool dozing);
  void flush();
  bool prepareToSleep(bool& dozes);

  void describe(DeploymentStatus& status) const;
  void describeHandlers(std::vector<HandlerStatus>& statuses) const;

 private:
  enum class Role { Candidate, Restart, Debugger };

  struct Successor {
    Role role;
    std::unique_ptr<Worker> worker;
    enum class Approval { Unasked, Asked, Given } approval = Approval::Unasked;
  };

  void advance();
  void launch(Role role, deployment::VersionPointer version, platform::FileDescriptor debugger = {});
  void prepareSuccessor();
  std::vector<Worker::Member> plan(const Worker& worker);
  void approveSuccessor();
  void failSuccessor(const std::string& reason);
  void dropSuccessor(std::string_view why);
  void endShift();
  void promoteSuccessor();
  void keepOnly(std::span<const Worker::Member> members);
  void restartLater(const std::string& reason, Duration longestWait);
  void retire(std::unique_ptr<Worker> worker, Duration grace, std::string_view why);

  Surroundings& surroundings_;
  std::string name_;
  bool changed_ = false;
  deployment::VersionPointer deployed_;
  std::map<std::string, std::unique_ptr<Handler>, std::less<>> handlers_;
  std::unique_ptr<Shift> shift_;
  std::shared_ptr<Successor> successor_;  // shared only so that a callback can tell whether it still exists
  std::list<std::unique_ptr<Worker>> leaving_;
  std::optional<platform::Instant> removeBy_;

  Timestamp since_;
  platform::Instant shiftStart_;
  std::uint64_t restarts_ = 0;
  int deathsInARow_ = 0;
  std::string lastDeath_;
  platform::EventLoop::Handle restartWait_;
  ThrottledLog deaths_;
};

}  // namespace roost::runtime
