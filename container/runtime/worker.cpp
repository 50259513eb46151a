#include "runtime/worker.hpp"

#include "config/units.hpp"
#include "platform/files.hpp"
#include "wire/utf8.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <roost/collections.hpp>

#include <csignal>

namespace roost::runtime {
namespace {

using namespace std::chrono_literals;

constexpr int packetsPerTurn = 256;
constexpr std::size_t longestTrace = 12 << 10;
constexpr Duration traceGrace = 3s;

ipc::PoolSetup setupOf(const Worker::Member& member, const std::filesystem::path& home) {
  const config::Handler& settings = member.settings;
  ipc::PoolSetup setup{.name = settings.name,
                       .use = settings.use,
                       .settings = config::encodeSettings(settings.settings, home),
                       .instances = settings.ordered ? 1 : settings.pool,
                       .idleTimeoutMs = settings.idleTimeout.count()};
  for (const auto& [name, destination] : settings.destinations)
    setField(setup.destinations, name, destination.toString());
  if (!member.provider->keepsState()) {
    setup.whyNoState = fmt::format("provider \"{}\" keeps no state or timers", settings.provider);
  }
  return setup;
}

}  // namespace

Worker::Worker(platform::EventLoop& loop, deployment::VersionPointer version, const std::filesystem::path& home,
               bool& changed, platform::FileDescriptor debugger)
    : loop_(loop),
      version_(std::move(version)),
      home_(std::filesystem::absolute(home)),
      changed_(changed),
      logLines_(loop, version_->library, "log lines", {.linesPerSecond = 2000, .burst = 20'000}),
      socket_(std::move(debugger)) {
  if (!socket_) {
    output_.emplace(loop, version_->library);
    Launched launched = launchWorker(*version_, output_->takeInlet().get());
    process_ = std::move(launched.process);
    socket_ = std::move(launched.socket);
    onEnd_ = loop_.whenReadable(process_->endDescriptor(), [this] { end(); });
    deadline_ = loop_.after(defaultStartTimeout, [this] { onStartTimeout(defaultStartTimeout); });
  }
  onSocket_ = loop_.whenReadable(socket_.get(), [this] { readPackets(); });
  ipc::sendNotice(socket_.get(), ipc::Notice::Load, {version_->file.native(), home_.native()});
}

void Worker::start(std::vector<Member> members, bool mustConstruct) {
  std::vector<ipc::PoolSetup> setups;
  std::size_t size = 0;
  Duration limit{0};
  for (const Member& member : members) {
    ipc::PoolSetup& setup = setups.emplace_back(setupOf(member, home_));
    setup.mustConstruct = mustConstruct;
    setup.channelOffset = std::exchange(size, size + ipc::Channel::sizeFor(setup.instances));
    limit += startTimeoutOf(member.settings);
  }

  // The setup follows the channels. The seal keeps a worker from truncating memory that the container has mapped.
  const platform::FileDescriptor memory(::memfd_create("roost-rings", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  wakeup_ = platform::FileDescriptor(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!memory || !wakeup_ || ::lseek(memory.get(), static_cast<off_t>(size), SEEK_SET) < 0) {
    platform::throwErrno("cannot make a worker's shared memory");
  }
  platform::writeAll(memory.get(), ipc::encodeSetup(setups), "a worker's shared memory");
  ::fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK);
  for (std::size_t index = 0; index < members.size(); ++index) {
    members[index].pool =
        std::make_unique<RemotePool>(memory.get(), setups[index].channelOffset, setups[index].instances);
  }
  members_ = std::move(members);

  onWakeup_ = loop_.whenReadable(wakeup_.get(), [this] {
    eventfd_t ignored = 0;
    ::eventfd_read(wakeup_.get(), &ignored);
  });
  if (!isDebugged()) deadline_ = loop_.after(limit, [this, limit] { onStartTimeout(limit); });
  ipc::sendNotice(socket_.get(), ipc::Notice::Start, {std::to_string(size)}, std::array{memory.get(), wakeup_.get()});
  stage_ = Stage::Starting;
}

void Worker::onStartTimeout(Duration limit) {
  const std::string within = config::formatDuration(limit);
  for (Member& member : members_) {
    member.pool->look(platform::steadyTime());
    if (const Task& first = member.pool->tasks().front(); first.runsPluginCode()) {
      const std::string reason =
          fmt::format("the constructor of {} did not return within {} (start_timeout)", member.settings.name, within);
      return condemn(Death::Cause::Stuck, reason, first.thread);
    }
  }
  condemn(Death::Cause::Stuck, fmt::format("{}.so did not load within {}", version_->library, within), pid());
}

void Worker::condemn(Death::Cause cause, std::string reason, int thread) {
  if (stage_ == Stage::Ended || isCondemned()) return;
  death_.cause = cause;
  death_.reason = std::move(reason);
  if (isDebugged()) {
    ipc::sendNotice(socket_.get(), ipc::Notice::Failed, {death_.reason});
    deadline_ = loop_.after(0ms, [this] { end(); });
  } else if (thread != 0) {
    process_->signalThread(thread, SIGQUIT);
    deadline_ = loop_.after(traceGrace, [this] { process_->kill(); });
  } else {
    process_->kill();
  }
}

void Worker::dismiss(Duration grace, std::string_view why) {
  if (stage_ == Stage::Ended) return;
  death_.cause = Death::Cause::Dismissal;
  if (isDebugged()) {
    if (!why.empty()) ipc::sendNotice(socket_.get(), ipc::Notice::Failed, {why});
    return end();
  }
  ::shutdown(socket_.get(), SHUT_WR);
  deadline_ = loop_.after(grace, [this] {
    if (stage_ == Stage::Ready) {
      log::write(log::Level::Warning, {.library = version_->library},
                 "a destructor did not return; killing the worker");
    }
    process_->kill();
  });
}

void Worker::readPackets() {
  ipc::PacketReader reader(socket_.get());
  for (int count = 0; count < packetsPerTurn; ++count) {
    try {
      const std::optional<ipc::Packet> packet = reader.next();
      if (!packet) {
        morePackets_.reset();
        if (reader.isClosed()) isDebugged() ? end() : onSocket_.reset();
        return;
      }
      onPacket(*packet);
    } catch (const ipc::Corruption& error) {
      condemn(Death::Cause::Corruption, fmt::format("the worker wrote to its control socket ({})", error.what()));
    }
  }
  morePackets_ = loop_.after(0ms, [this] { readPackets(); });
}

void Worker::onPacket(const ipc::Packet& packet) {
  const auto firstByte = [&](std::size_t field) { return packet[field].empty() ? 0 : packet[field].front() & 0x7f; };
  switch (packet.notice) {
    case ipc::Notice::Declared:
      if (stage_ == Stage::Loading) declarations_.push_back(declarationIn(packet));
      break;
    case ipc::Notice::Loaded:
      if (stage_ == Stage::Loading && !isCondemned()) setStage(Stage::Loaded);
      break;
    case ipc::Notice::Ready:
      if (stage_ == Stage::Starting && !isCondemned()) setStage(Stage::Ready);
      break;
    case ipc::Notice::Failed: death_.reason = packet[0]; break;
    case ipc::Notice::Constructor: onConstructorNews(packet[0], packet[1]); break;
    case ipc::Notice::Log:
      if (!logLines_.admit()) break;
      log::write(std::min(static_cast<log::Level>(firstByte(0)), log::Level::Error),
                 {.library = version_->library, .handler = packet[1], .messageId = packet[2], .traceparent = packet[3]},
                 wire::repairUtf8(packet[4]));
      break;
    case ipc::Notice::Dying:
      lastWords_ = packet[0];
      death_.activity = static_cast<ipc::Activity>(firstByte(1));
      dyingHandler_ = packet[2];
      death_.messageId = packet[3];
      break;
    case ipc::Notice::Frame:
      // A recursion shows once.
      if (const std::string frame = frameIn(packet); trace_.size() < longestTrace && !trace_.ends_with(frame))
        trace_ += frame;
      break;
    default: throw ipc::Corruption("a packet is not one that a worker sends");
  }
}

void Worker::onConstructorNews(std::string_view handler, std::string_view error) {
  for (Member& member : members_) {
    if (member.settings.name != handler) continue;
    std::string text = wire::repairUtf8(error);
    if (!text.empty() && text != member.pool->constructorError) {
      log::write(log::Level::Warning, {.library = version_->library, .handler = handler}, text + "; trying again");
    }
    member.pool->constructorError = std::move(text);
    changed_ = true;
  }
}

void Worker::setStage(Stage stage) {
  stage_ = stage;
  changed_ = true;
  deadline_.reset();
}

void Worker::end() {
  std::string how = "left its debugging session";
  if (process_) {
    how = process_->reap();
    do readPackets();
    while (morePackets_);
    output_->finish();
  }
  if (death_.reason.empty()) death_.reason = describeEnd(lastWords_.empty() ? how : lastWords_);
  if (output_ && !output_->sanitizerSummary().empty()) death_.reason += "\n  " + output_->sanitizerSummary();
  death_.reason = wire::repairUtf8(death_.reason + trace_);
  for (platform::EventLoop::Handle* handle : {&onSocket_, &onWakeup_, &onEnd_, &morePackets_}) handle->reset();
  socket_ = {};
  setStage(Stage::Ended);
}

std::string Worker::describeEnd(std::string_view how) const {
  std::string where;
  if (stage_ == Stage::Loading) where = fmt::format(" while loading {}.so", version_->library);
  if (death_.activity == ipc::Activity::Constructing) where = " in the constructor of " + dyingHandler_;
  if (death_.activity == ipc::Activity::Destroying) where = " in the destructor of " + dyingHandler_;
  return fmt::format("the worker {}{}", how, where);
}

}  // namespace roost::runtime
