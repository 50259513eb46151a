#include "store/store.hpp"

#include "platform/clock.hpp"
#include "platform/log.hpp"
#include "store/backup.hpp"
#include "store/engine.hpp"

namespace roost::store {
namespace {

constexpr std::chrono::minutes warningInterval{1};

struct Backup {
  std::filesystem::path folder;
  std::function<void(const Store::BackupResult&)> done;
  Store::BackupResult result;
  std::atomic<bool> finished = false;
  std::jthread thread;
};

}  // namespace

struct Store::Parts {
  Parts(const std::filesystem::path& folder, const Limits& limits, std::function<void()> wakeLoop)
      : wake(std::move(wakeLoop)),
        disk(platform::openDisk(folder)),
        engine(*disk, limits, {.salt = journal::randomSalt(), .wake = wake}) {}

  void advanceBackups();
  void reportFullness();

  std::function<void()> wake;
  std::unique_ptr<platform::Disk> disk;
  Engine engine;
  std::list<Backup> backups;  // one runs at a time
  std::optional<platform::Instant> lastWarning;
  bool warned = false;
};

void Store::Parts::advanceBackups() {
  Backup& backup = backups.front();
  if (backup.finished) {
    const auto done = std::move(backup.done);
    const BackupResult result = std::move(backup.result);
    backups.pop_front();
    engine.pin(!backups.empty());
    done(result);
    wake();
  } else if (!backup.thread.joinable() && !engine.journal().isDiscarding()) {
    backup.thread = std::jthread([this, &backup, head = engine.journal().snapshot()](const std::stop_token& stop) {
      try {
        copyJournal(engine.journal().segments(), head, *openEmptyDisk(backup.folder), stop);
        backup.result.bytes = head.end - head.start;
      } catch (const std::exception& error) {
        backup.result.error = error.what();
      }
      backup.finished = true;
      wake();
    });
  }
}

void Store::Parts::reportFullness() {
  if (warned) {
    log::info("the journal has room again");
    warned = false;
  } else if (!lastWarning || platform::steadyTime() - *lastWarning >= warningInterval) {
    log::warning("holding producers back: {}", engine.whyFull());
    lastWarning = platform::steadyTime();
    warned = true;
  }
}

Store::Store(const std::filesystem::path& folder, const Limits& limits, std::function<void()> wake)
    : parts_(std::make_unique<Parts>(folder, limits, std::move(wake))) {}

Store::~Store() = default;

broker::Storage& Store::storage() { return parts_->engine; }
Recovery Store::recover(broker::Contents& contents) { return parts_->engine.recover(contents); }
void Store::setLimits(const Limits& limits) { parts_->engine.setLimits(limits); }
void Store::shrink() { parts_->engine.shrink(); }
bool Store::canShrink() const { return parts_->engine.canShrink(); }
Statistics Store::statistics() const { return parts_->engine.statistics(); }

bool Store::poll() {
  const bool more = parts_->engine.poll();
  if (!parts_->backups.empty()) parts_->advanceBackups();
  return more;
}

bool Store::flush(Leisure leisure) {
  const bool synced = parts_->engine.flush(leisure);
  if (parts_->engine.isFull() != parts_->warned) parts_->reportFullness();
  return synced;
}

void Store::close() {
  parts_->backups.clear();
  parts_->engine.close();
}

void Store::backup(const std::filesystem::path& folder, std::function<void(const BackupResult&)> done) {
  Backup& backup = parts_->backups.emplace_back();
  backup.folder = folder;
  backup.done = std::move(done);
  parts_->engine.pin(true);
  parts_->wake();
}

}  // namespace roost::store
