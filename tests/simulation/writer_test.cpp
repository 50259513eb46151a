// The journal with its real writer thread, and the quick syncs that go round it.
#include "journal/journal.hpp"
#include "simulation/faulty_disk.hpp"

#include <gtest/gtest.h>

#include <semaphore>

namespace roost::simulation {
namespace {

using journal::Journal;

constexpr std::uint64_t segmentBytes = 1 << 20;

class ThreadedJournal {
 public:
  explicit ThreadedJournal(platform::Disk& disk) : journal_(disk, {.salt = 1, .wake = [this] { news_.release(); }}) {
    journal_.replay([](const journal::Batch&) {});
    journal_.open();
    journal_.writer().provide({segmentBytes, 16 * segmentBytes, 16 * segmentBytes, 32 * segmentBytes});
  }

  /// Returns once it is synced: true if that was on this thread.
  bool store(std::uint32_t number, std::size_t size = sizeof(std::uint32_t)) {
    std::memcpy(std::memset(journal_.append(size), 0, size), &number, sizeof number);
    journal_.seal();
    const bool here = journal_.writer().writeIfQuick();
    journal_.writer().signal();
    for (journal_.poll(); journal_.progress().synced != journal_.openBatch(); journal_.poll()) news_.acquire();
    return here;
  }

 private:
  std::counting_semaphore<> news_{0};
  Journal journal_;
};

class SlowDisk : public FaultyDisk {
  struct SlowFile : File {
    explicit SlowFile(std::shared_ptr<File> inner) : file(std::move(inner)) {}
    void read(std::uint64_t offset, std::span<char> bytes) override { file->read(offset, bytes); }
    void write(std::uint64_t offset, std::span<const char> bytes) override { file->write(offset, bytes); }
    void sync() override {
      std::this_thread::sleep_for(std::chrono::microseconds(500));
      file->sync();
    }
    std::shared_ptr<File> file;
  };

  std::shared_ptr<File> open(const std::string& name) override {
    return std::make_shared<SlowFile>(FaultyDisk::open(name));
  }
  std::shared_ptr<File> create(const std::string& name, std::uint64_t size) override {
    return std::make_shared<SlowFile>(FaultyDisk::create(name, size));
  }
};

TEST(Writer, KeepsWhatEitherThreadSyncedBeforeAFailureAndAPowerLoss) {
  std::uint32_t syncedHere = 0;
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    FaultyDisk disk(seed);
    disk.failAfter(1000 + seed);
    std::uint32_t confirmed = 0;
    EXPECT_THROW(for (ThreadedJournal journal(disk);; ++confirmed) syncedHere += journal.store(confirmed), DiskFailure);
    disk.losePower();

    std::uint32_t found = 0;
    Journal(disk, {}).replay(
        [&](const journal::Batch& batch) { EXPECT_EQ(journal::load<std::uint32_t>(batch.payload.data()), found++); });
    EXPECT_TRUE(found == confirmed || found == confirmed + 1) << found << " of " << confirmed;
  }
  EXPECT_GT(syncedHere, 0U);
}

TEST(Writer, LeavesALargeBatchToItsThread) {
  FaultyDisk disk;
  ThreadedJournal journal(disk);
  for (std::uint32_t number = 0; number < 100; ++number) journal.store(number);
  EXPECT_FALSE(journal.store(100, 64 << 10));
}

TEST(Writer, LeavesASlowDiskToItsThread) {
  SlowDisk disk;
  ThreadedJournal journal(disk);
  for (std::uint32_t number = 0; number < 100; ++number) ASSERT_FALSE(journal.store(number));
}

}  // namespace
}  // namespace roost::simulation
