#include "simulation/simulation.hpp"

#include <gtest/gtest.h>

namespace roost::simulation {
namespace {

using broker::Place;
using broker::SavedEntry;
using broker::Slot;

/// Passes everything on, except the syncs that it is told to leave out.
class SyncSkippingDisk final : public platform::Disk {
 public:
  enum class Skipped { Segments, Head, Folder };
  SyncSkippingDisk(Disk& disk, Skipped skipped) : disk_(disk), skipped_(skipped) {}

  std::shared_ptr<File> open(const std::string& name) override {
    const bool skips = skipped_ == (name == journal::headName ? Skipped::Head : Skipped::Segments);
    return skips ? std::make_shared<UnsyncedFile>(disk_.open(name)) : disk_.open(name);
  }
  void syncFolder() override {
    if (skipped_ != Skipped::Folder || disk_.list().size() == 1) disk_.syncFolder();
  }

  std::string pathOf(const std::string& name) const override { return disk_.pathOf(name); }
  std::vector<Listed> list() override { return disk_.list(); }
  std::shared_ptr<File> create(const std::string& name, std::uint64_t size) override {
    return disk_.create(name, size);
  }
  void rename(const std::string& from, const std::string& to) override { disk_.rename(from, to); }
  void remove(const std::string& name) override { disk_.remove(name); }
  Space space() override { return disk_.space(); }

 private:
  struct UnsyncedFile final : File {
    explicit UnsyncedFile(std::shared_ptr<File> real) : file(std::move(real)) {}
    void read(std::uint64_t offset, std::span<char> bytes) override { file->read(offset, bytes); }
    void write(std::uint64_t offset, std::span<const char> bytes) override { file->write(offset, bytes); }
    void sync() override {}
    std::shared_ptr<File> file;
  };

  Disk& disk_;
  Skipped skipped_;
};

struct HonestStorage : broker::Storage {
  explicit HonestStorage(store::Engine& real) : engine(real) {}

  broker::Room room(std::size_t bytes, bool persistent, broker::Claimant claimant) override {
    return engine.room(bytes, persistent, claimant);
  }
  std::string whyFull() const override { return engine.whyFull(); }
  broker::BodyId addBody(std::string_view envelope, bool persistent, std::uint32_t references) override {
    return engine.addBody(envelope, persistent, references);
  }
  std::uint32_t releaseBody(broker::BodyId body) override { return engine.releaseBody(body); }
  std::uint32_t bodySize(broker::BodyId body) const override { return engine.bodySize(body); }
  std::string_view readBody(broker::BodyId body) override { return engine.readBody(body); }
  Place saveEntry(Slot slot, const SavedEntry& entry, Place previous) override {
    return engine.saveEntry(slot, entry, previous);
  }
  void removeEntry(Slot slot, Place previous) override { engine.removeEntry(slot, previous); }
  Place saveRecord(Slot slot, std::string_view record, Place previous, std::size_t previousSize) override {
    return engine.saveRecord(slot, record, previous, previousSize);
  }
  void removeRecord(Slot slot, Place previous, std::size_t previousSize) override {
    engine.removeRecord(slot, previous, previousSize);
  }
  void commit(broker::Sequence first, broker::Sequence sequence) override { engine.commit(first, sequence); }
  broker::Sequence firstUnsynced() const override { return engine.firstUnsynced(); }

  store::Engine& engine;
};

struct ConfirmsEarly final : HonestStorage {
  using HonestStorage::HonestStorage;
  broker::Sequence firstUnsynced() const override { return broker::noSequence; }
};

template <auto field>
struct Forgets final : HonestStorage {
  using HonestStorage::HonestStorage;
  Place saveEntry(Slot slot, const SavedEntry& entry, Place previous) override {
    SavedEntry forgetful = entry;
    forgetful.*field = 0;
    return engine.saveEntry(slot, forgetful, previous);
  }
};

/// Lets a batch end between taking a message and the sends that go with it.
struct SplitsTransactions final : HonestStorage {
  using HonestStorage::HonestStorage;
  void removeEntry(Slot slot, Place previous) override {
    engine.removeEntry(slot, previous);
    removed = true;
  }
  broker::BodyId addBody(std::string_view envelope, bool persistent, std::uint32_t references) override {
    if (persistent && std::exchange(removed, false)) {
      engine.commit(last + 1, last + 1);
      engine.flush();
    }
    return engine.addBody(envelope, persistent, references);
  }
  void commit(broker::Sequence first, broker::Sequence sequence) override {
    engine.commit(first, last = sequence);
    removed = false;
  }
  broker::Sequence last = 0;
  bool removed = false;
};

Tampering skipping(SyncSkippingDisk::Skipped skipped) {
  return {.disk = [=](platform::Disk& disk) { return std::make_unique<SyncSkippingDisk>(disk, skipped); }};
}

template <class Storage>
Tampering through() {
  return {.storage = [](store::Engine& engine) { return std::make_unique<Storage>(engine); }};
}

/// Whether one of the first seeds fails with a message that holds `symptom`.
bool shows(std::string_view symptom, const Tampering& tampering, std::uint64_t seeds = 300) {
  Coverage coverage;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    const std::string failure = simulate(seed, coverage, tampering);
    if (!failure.empty() && failure.find(symptom) != std::string::npos) return true;
  }
  return false;
}

constexpr std::string_view wrongState = "holds no state from the last confirmed one on";

TEST(PowerLoss, KeepsAllThatWasConfirmedAndNoPartOfATransaction) {
  Coverage coverage;
  for (std::uint64_t seed = 1; seed <= 300; ++seed) ASSERT_EQ(simulate(seed, coverage), "");
  EXPECT_GT(coverage.restartsThatLostWork, 100U);
  EXPECT_GT(coverage.failedRecoveries, 100U);
  EXPECT_GT(coverage.backups, 50U);
  EXPECT_GT(coverage.refusals, 100U);
  EXPECT_GT(coverage.cameDue, 1000U);
  EXPECT_GT(coverage.expired, 1000U);
  EXPECT_GT(coverage.replayed, 1000U);
  EXPECT_GT(coverage.compactedBytes, 1U << 20);
  EXPECT_GT(coverage.readBackBytes, 1U << 20);
}

// One of these first starts ends between naming the head and syncing the folder.
TEST(PowerLoss, KeepsAHeadThatAnInterruptedStartCreated) {
  for (std::uint64_t changes = 0; changes < 8; ++changes) {
    FaultyDisk disk;
    disk.failAfter(changes);
    try {
      Node(disk, {}, {});
    } catch (const DiskFailure&) {
    }
    disk.failAfter(std::nullopt);
    const Node node(disk, {}, {});
    FaultyDisk synced;
    disk.copySyncedTo(synced);
    EXPECT_EQ(std::ranges::count(synced.list(), journal::headName, &platform::Disk::Listed::name), 1) << changes;
  }
}

TEST(Simulation, FindsNothingWrongWithAnHonestWrapper) { EXPECT_FALSE(shows("", through<HonestStorage>(), 20)); }

TEST(Simulation, CatchesARemovedSyncOfSegments) {
  EXPECT_TRUE(shows("damaged", skipping(SyncSkippingDisk::Skipped::Segments)));
}

TEST(Simulation, CatchesARemovedSyncOfTheHead) { EXPECT_TRUE(shows("", skipping(SyncSkippingDisk::Skipped::Head))); }

TEST(Simulation, CatchesARemovedSyncOfTheFolder) {
  EXPECT_TRUE(shows("missing", skipping(SyncSkippingDisk::Skipped::Folder)));
}

TEST(Simulation, CatchesAConfirmationBeforeTheSync) { EXPECT_TRUE(shows(wrongState, through<ConfirmsEarly>())); }
TEST(Simulation, CatchesForgottenAttempts) {
  EXPECT_TRUE(shows(wrongState, through<Forgets<&SavedEntry::attempts>>()));
}
TEST(Simulation, CatchesAForgottenDelay) { EXPECT_TRUE(shows(wrongState, through<Forgets<&SavedEntry::dueMs>>())); }
TEST(Simulation, CatchesAForgottenExpiry) {
  EXPECT_TRUE(shows("is not what was dead-lettered", through<Forgets<&SavedEntry::expiresMs>>()));
}
TEST(Simulation, CatchesAHalfAppliedTransaction) { EXPECT_TRUE(shows(wrongState, through<SplitsTransactions>())); }

}  // namespace
}  // namespace roost::simulation
