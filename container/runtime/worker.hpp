// One worker as the container sees it, from its start to its end: the process, what it says, and its pools. Broker
// thread only.
#pragma once

#include "runtime/launch.hpp"
#include "runtime/options.hpp"
#include "runtime/remote_pool.hpp"
#include "runtime/worker_output.hpp"

namespace roost::runtime {

struct Death {
  enum class Cause {
    Itself,      // it crashed, exited, or was killed from outside
    Timeout,     // the others are why the container ended it
    Stuck,       // outside any call
    Corruption,  // nothing in its shared memory can be believed
    Memory,
    Dismissal
  };
  Cause cause = Cause::Itself;
  std::string reason;  // with a stack trace, if there is one

  /// What the thread that died was doing, if it could say. Idle for one that is not an instance's.
  std::optional<ipc::Activity> activity;
  std::string messageId;
};

class Worker {
 public:
  enum class Stage { Loading, Loaded, Starting, Ready, Ended };

  /// One handler of the version.
  struct Member {
    config::Handler settings;
    Provider* provider = nullptr;
    std::unique_ptr<RemotePool> pool;
    std::vector<ipc::DeliveryId> overdue;  // the calls for whose timeout the worker was ended
  };

  /// `changed` is set whenever the stage, or a pool's constructorError, changes. With a `debugger` socket, the process
  /// at its other end is the worker. Throws if no process can be started.
  Worker(platform::EventLoop& loop, deployment::VersionPointer version, const std::filesystem::path& home,
         bool& changed, platform::FileDescriptor debugger = {});

  const deployment::VersionPointer& version() const { return version_; }
  Stage stage() const { return stage_; }
  bool isDebugged() const { return process_ == nullptr; }
  int pid() const { return process_ && stage_ != Stage::Ended ? process_->id() : 0; }
  std::uint64_t memoryBytes() const { return process_ ? process_->memoryBytes() : 0; }

  /// From Loaded on.
  const std::vector<config::Declaration>& declarations() const { return declarations_; }

  /// Goes from Loaded to Starting. Throws if a secret cannot be read.
  void start(std::vector<Member> members, bool mustConstruct);
  std::span<Member> members() { return members_; }
  std::span<const Member> members() const { return members_; }

  /// Ends it now. With a `thread`, it is first given a moment to send that one's stack.
  void condemn(Death::Cause cause, std::string reason, int thread = 0);
  bool isCondemned() const { return death_.cause != Death::Cause::Itself; }

  /// Lets it run its destructors and exit, for up to `grace`. A debugger is told `why`.
  void dismiss(Duration grace, std::string_view why = {});

  /// Once it has Ended.
  const Death& death() const { return death_; }

 private:
  void readPackets();
  void onPacket(const ipc::Packet& packet);
  void onConstructorNews(std::string_view handler, std::string_view error);
  void onStartTimeout(Duration limit);
  void end();
  void setStage(Stage stage);
  std::string describeEnd(std::string_view how) const;

  platform::EventLoop& loop_;
  deployment::VersionPointer version_;
  std::filesystem::path home_;
  bool& changed_;
  Stage stage_ = Stage::Loading;
  std::vector<config::Declaration> declarations_;
  std::vector<Member> members_;

  Death death_;
  std::string lastWords_;
  std::string dyingHandler_;
  std::string trace_;

  ThrottledLog logLines_;
  std::optional<WorkerOutput> output_;
  std::unique_ptr<platform::ChildProcess> process_;
  platform::FileDescriptor socket_;
  platform::FileDescriptor wakeup_;
  platform::EventLoop::Handle onSocket_, onWakeup_, onEnd_, morePackets_, deadline_;
};

}  // namespace roost::runtime
