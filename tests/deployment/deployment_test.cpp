#include "deployment/archive.hpp"
#include "deployment/deployer.hpp"
#include "platform/files.hpp"

#include <elf.h>
#include <gtest/gtest.h>

#include <condition_variable>
#include <deque>
#include <fstream>

namespace roost::deployment {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using State = DeploymentReport::State;

/// Its timers fire at once.
class Loop : public platform::EventLoop {
 public:
  Handle whenReadable(int, Callback) override { throw std::logic_error("not used by a deployer"); }

  Handle after(std::chrono::nanoseconds, Callback callback) override {
    struct Timer : Registration {
      std::shared_ptr<int> alive = std::make_shared<int>();
    };
    auto timer = std::make_unique<Timer>();
    post([alive = std::weak_ptr(timer->alive), callback] { alive.expired() ? void() : callback(); });
    return timer;
  }

  void post(Callback callback) override {
    const std::lock_guard lock(mutex_);
    posted_.push_back(std::move(callback));
    woken_.notify_one();
  }

  bool runUntil(const std::function<bool()>& condition, Duration patience = 60s) {
    while (!condition()) {
      std::unique_lock lock(mutex_);
      if (!woken_.wait_for(lock, patience, [&] { return !posted_.empty(); })) return false;
      const Callback callback = std::move(posted_.front());
      posted_.pop_front();
      lock.unlock();
      callback();
    }
    return true;
  }

 private:
  std::mutex mutex_;
  std::condition_variable woken_;
  std::deque<Callback> posted_;
};

/// Plays the runtime. A version is known by its memory_limit, which `deploy` sets.
class Deployment : public testing::Test, public DeploymentEvents {
 protected:
  Deployment() { fs::create_directories(folder); }
  ~Deployment() override {
    deployer.reset();
    fs::remove_all(home);
  }

  void onCandidate(VersionPointer version) override {
    ++candidates;
    if (failuresLeft > 0 && failuresLeft--) return deployer->markFailed(version, "it threw");
    deployer->markGood(version, [=, this](bool) { deployer->markServing(serving = version); });
  }
  void onRemoved(const std::string&) override { serving = nullptr; }

  void start() {
    deployer.reset();
    serving = nullptr;
    deployer.emplace(home, loop, *this);
    ASSERT_TRUE(loop.runUntil([&] { return deployer->hasStarted(); }));
  }

  void write(const fs::path& name, const std::string& bytes) { std::ofstream(folder / name) << bytes; }
  void deploy(std::uint64_t number) {
    write("a.toml", "memory_limit = " + std::to_string(number));
    write("a.so", plugin);
  }

  DeploymentReport await() {
    std::optional<DeploymentReport> report;
    deployer->await("a", [&](const DeploymentReport& settled) { report = settled; });
    loop.runUntil([&] { return report.has_value(); });
    return report.value();
  }

  std::uint64_t number() const { return serving ? serving->descriptor.memoryLimit : 0; }
  bool comesToServe(std::uint64_t wanted) {
    return loop.runUntil([&] { return number() == wanted; });
  }
  bool staysQuiet() {
    return !loop.runUntil([&, before = candidates] { return candidates != before; }, 400ms);
  }

  const std::string plugin = platform::readFile(PLUGIN);
  const fs::path home = fs::temp_directory_path() / ("roost-deployment-" + std::to_string(::getpid()));
  const fs::path folder = home / "deploy";
  Loop loop;
  std::optional<Deployer> deployer;
  VersionPointer serving;
  int candidates = 0;
  int failuresLeft = 0;
};

TEST_F(Deployment, EachBrokenFileGetsItsOwnReasonAndTheLastGoodOneServes) {
  deploy(1);
  start();
  std::string foreign = plugin;
  foreign[offsetof(Elf64_Ehdr, e_machine)] = EM_S390;
  const std::pair<std::string, std::string> cases[] = {{plugin.substr(0, plugin.size() / 2), "cut short"},
                                                       {plugin.substr(0, plugin.size() - 1), "cut short"},
                                                       {plugin.substr(0, 10), "cut short"},
                                                       {"", "is empty"},
                                                       {"#!/bin/sh\n", "not an ELF"},
                                                       {foreign, "another architecture: IBM Z"},
                                                       {platform::readFile(DEPENDENCY), "has no handler"}};
  for (const auto& [bytes, reason] : cases) {
    write("a.so", bytes);
    const DeploymentReport report = await();
    EXPECT_EQ(report.state, State::Failed);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, reason, report.error);
    EXPECT_EQ(report.version, serving->id);
  }
  start();
  EXPECT_EQ(number(), 1U);
  EXPECT_EQ(await().state, State::Failed);
}

TEST_F(Deployment, WaitsForAWriterToClose) {
  deploy(1);
  start();
  std::ofstream descriptor(folder / "a.toml");
  descriptor << "memory_limit = 2" << std::flush;
  EXPECT_TRUE(staysQuiet());
  descriptor << "3";
  descriptor.close();
  EXPECT_TRUE(comesToServe(23));
  EXPECT_EQ(candidates, 2);
}

TEST_F(Deployment, AFileStillOpenAtTheStartBringsUpTheLastGoodVersion) {
  deploy(1);
  start();
  std::ofstream descriptor(folder / "a.toml");
  descriptor << "memory_limit = 2" << std::flush;
  start();
  EXPECT_EQ(number(), 1U);
  descriptor.close();
  EXPECT_TRUE(comesToServe(2));
}

TEST_F(Deployment, UndeploysOnlyAfterAGraceAndThenForgetsTheLastGoodVersion) {
  deploy(1);
  start();
  fs::remove(folder / "a.so");
  EXPECT_TRUE(staysQuiet());
  EXPECT_EQ(number(), 1U);
  EXPECT_TRUE(comesToServe(0));
  write("a.so", "broken");
  start();
  EXPECT_EQ(number(), 0U);
}

TEST_F(Deployment, FollowsLinksDependenciesAndAReplacedFolder) {
  deploy(1);
  fs::create_directory(home / "elsewhere");
  fs::rename(folder / "a.toml", home / "elsewhere" / "real.toml");
  fs::create_symlink("../elsewhere/real.toml", folder / "a.toml");
  start();
  write("../elsewhere/real.toml", "memory_limit = 2");
  EXPECT_TRUE(comesToServe(2));

  fs::create_directories(folder / "a.libs" / "deep");
  write("a.libs/deep/z.1", "data");
  fs::create_symlink("z.1", folder / "a.libs" / "deep" / "z");
  EXPECT_TRUE(loop.runUntil([&] { return fs::is_symlink(serving->file.parent_path() / "a.libs" / "deep" / "z"); }));

  fs::rename(folder, home / "old");
  fs::create_directory(folder);
  deploy(3);
  EXPECT_TRUE(comesToServe(3));
}

TEST_F(Deployment, RetriesAVersionThatHasServedBefore) {
  deploy(1);
  start();
  failuresLeft = 3;
  start();
  EXPECT_TRUE(comesToServe(1));
  EXPECT_EQ(await().state, State::Running);
}

TEST_F(Deployment, ReplacesADamagedPrivateCopy) {
  deploy(1);
  start();
  const fs::path copy = serving->file;
  fs::resize_file(copy, 100);
  start();
  EXPECT_EQ(platform::readFile(copy), plugin);
}

TEST_F(Deployment, DoesNotGrowOverAThousandRedeploys) {
  const auto count = [](const fs::path& path) { return std::distance(fs::directory_iterator(path), {}); };
  deploy(1);
  start();
  const auto descriptors = count("/proc/self/fd");
  for (std::uint64_t round = 2; round <= 1000; ++round) {
    failuresLeft = round % 2;
    deploy(round);
    ASSERT_EQ(await().state, round % 2 == 0 ? State::Running : State::Failed);
  }
  await();
  EXPECT_EQ(deployer->history("a").size(), Archive::keptVersions);
  EXPECT_LE(count(home / "data" / "deployments" / "a"), Archive::keptVersions + 2);
  EXPECT_LE(count("/proc/self/fd"), descriptors + 3);
}

TEST_F(Deployment, RefusesAWorldWritableFolder) {
  deploy(1);
  start();
  fs::permissions(folder, fs::perms::all);
  deploy(2);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "world-writable", await().error);
  EXPECT_THROW(start(), std::runtime_error);
}

}  // namespace
}  // namespace roost::deployment
