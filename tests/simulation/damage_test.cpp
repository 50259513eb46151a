// Damage, repair and lack of space, on the simulated disk.
#include "simulation/faulty_disk.hpp"
#include "simulation/node.hpp"
#include "store/repair.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace roost::simulation {
namespace {

using journal::blockBytes;
using Status = broker::CommitResult::Status;

const Timestamp now{std::chrono::hours(500'000)};
const store::Limits limits{64 << 10, 1 << 20};  // which gives segments of four blocks
const std::string firstSegment = journal::segmentName(0);

std::vector<int> numbers(int first, int last) {
  std::vector<int> range(last - first + 1);
  std::iota(range.begin(), range.end(), first);
  return range;
}

Status send(Node& node, const std::string& name, const Letter& letter) {
  const auto client = node.connect({});
  for (int tries = 0; tries < 10; ++tries) {
    const Status status = client->send(letter.envelope(queue(name), now)).status;
    node.settle();
    if (status != Status::Busy) return status;
  }
  return Status::Busy;
}

/// Takes and acknowledges messages, with a sync for each.
void consume(Node& node, const std::string& name, int count) {
  Inbox inbox;
  const auto client = node.connect({});
  const auto consumer = client->consume({.destination = queue(name)}, inbox);
  for (; count > 0; --count) {
    consumer->setWindow(1);
    node.settle();
    consumer->setWindow(0);
    ASSERT_EQ(inbox.items.size(), 1U);
    ASSERT_GT(broker::Sequence(consumer->acknowledge(std::exchange(inbox.items, {}).front().tag)), 0U);
    node.settle();
    ASSERT_EQ(node.engine.firstUnsynced(), broker::noSequence);
  }
}

std::vector<int> contentsOf(platform::Disk& disk, const std::string& name = "q") {
  Node node(disk, limits, now);
  return browse(*node.connect({}), name);
}

/// Messages 1 to 10, each in a batch of one block, and then a crash.
struct Damage : testing::Test {
  Damage() {
    Node node(disk, limits, now);
    for (int number = 1; number <= 10; ++number) send(node, "q", {.number = number, .size = 100});
  }

  char& byteAt(journal::Position position) {
    const journal::Position start = journal::roundDown(position, 4 * blockBytes);
    return disk.contents(journal::segmentName(start))[position - start];
  }

  std::map<std::string, std::string> files() {
    std::map<std::string, std::string> all;
    for (const auto& file : disk.list()) all[file.name] = disk.contents(file.name);
    return all;
  }

  /// Also checks that a refusal changes nothing.
  std::string refusal() {
    const auto before = files();
    try {
      contentsOf(disk);
      return "it started";
    } catch (const std::runtime_error& error) {
      EXPECT_TRUE(files() == before);
      return error.what();
    }
  }

  store::RepairReport repair() {
    const auto before = files();
    store::RepairReport report = store::repair(disk, repaired);
    EXPECT_TRUE(files() == before);
    return report;
  }

  FaultyDisk disk;
  FaultyDisk repaired;
};

#define EXPECT_HOLDS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

TEST_F(Damage, AnyFlippedBitInASyncedBatchIsRefusedWithFileAndOffset) {
  const auto header = journal::load<journal::BatchHeader>(&byteAt(blockBytes));
  for (std::size_t at = 0; at < sizeof header + header.payloadBytes; ++at) {
    char& byte = byteAt(blockBytes + at);
    byte = static_cast<char>(byte ^ (1 << at % 8));
    EXPECT_HOLDS(refusal(), firstSegment + " at offset 4096");
    byte = static_cast<char>(byte ^ (1 << at % 8));
  }
  EXPECT_EQ(contentsOf(disk), numbers(1, 10));
}

TEST_F(Damage, AnyFlippedBitInTheHeadIsRefused) {
  for (std::size_t at = 0; at < 64; ++at) {
    disk.contents(journal::headName)[at] ^= 2;
    EXPECT_HOLDS(refusal(), "journal/head");
    disk.contents(journal::headName)[at] ^= 2;
  }
}

TEST_F(Damage, InTheLastBatchIsATornTailUntilTheJournalHasBeenQuiet) {
  byteAt(9 * blockBytes + 80) ^= 1;
  {
    Node node(disk, limits, now);
    EXPECT_EQ(browse(*node.connect({}), "q"), numbers(1, 9));
    send(node, "q", {.number = 10, .size = 100});
    node.engine.journal().writer().tidy();
  }
  byteAt(9 * blockBytes + 80) ^= 1;
  EXPECT_HOLDS(refusal(), "was synced but fails its checksum");
}

TEST_F(Damage, EachMissingOrShortenedFileIsRefusedByName) {
  for (const auto& [name, bytes] : files()) {
    disk.rename(name, "elsewhere");
    EXPECT_HOLDS(refusal(), name);
    disk.rename("elsewhere", name);
    for (const std::size_t size : {std::size_t{0}, std::size_t{100}, bytes.size() - blockBytes}) {
      disk.contents(name).resize(size);
      EXPECT_HOLDS(refusal(), name);
      disk.contents(name) = bytes;
    }
  }
}

TEST_F(Damage, AnEmptyNewestSegmentStartsNormally) {
  disk.create(journal::segmentName(journal::listSegments(disk).back().end()), 0);
  EXPECT_EQ(contentsOf(disk), numbers(1, 10));
}

TEST_F(Damage, ALaterFormatIsNeitherOpenedNorRepaired) {
  disk.contents(journal::headName)[12] = 2;
  EXPECT_HOLDS(refusal(), "is of journal format 2");
  EXPECT_THROW(repair(), std::runtime_error);
  EXPECT_TRUE(repaired.list().empty());
}

TEST_F(Damage, ThatComesAfterTheStartIsFoundWhenTheBodyIsRead) {
  Node node(disk, limits, now);
  byteAt(2 * blockBytes + 120) ^= 1;
  EXPECT_THROW(browse(*node.connect({}), "q"), journal::Damage);
}

using Repair = Damage;

TEST_F(Repair, CopiesASoundJournal) {
  const store::RepairReport report = repair();
  EXPECT_TRUE(report.findings.empty());
  EXPECT_EQ(report.keptMessages, 10U);
  EXPECT_EQ(contentsOf(repaired), numbers(1, 10));
}

TEST_F(Repair, LosesOnlyTheMessageWhoseBodyIsDamaged) {
  byteAt(disk.contents(firstSegment).find("1 of 100")) ^= 1;  // in the batch that also describes the queue
  const store::RepairReport report = repair();
  EXPECT_EQ(report.lostMessages, 1U);
  EXPECT_EQ(report.unreadableBytes, 0U);
  EXPECT_EQ(contentsOf(repaired), numbers(2, 10));
}

TEST_F(Repair, PutsMessagesWhoseQueueIsLostInLostAndFound) {
  disk.remove(firstSegment);
  const store::RepairReport report = repair();
  EXPECT_EQ(report.unreadableBytes, 4 * blockBytes);
  EXPECT_HOLDS(report.findings.at(0), firstSegment);
  EXPECT_EQ(report.strayMessages, 6U);
  EXPECT_EQ(contentsOf(repaired, "lost+found"), numbers(5, 10));
}

TEST_F(Repair, NeedsNoHead) {
  disk.remove(journal::headName);
  EXPECT_EQ(repair().findings.size(), 1U);
  EXPECT_EQ(contentsOf(repaired), numbers(1, 10));
}

// Queue "x" has only even numbers and "y" only odd ones, while their slots are reused all the time.
TEST(Salvage, NeverGivesAMessageAnotherOnesBody) {
  for (std::uint64_t seed = 1; seed <= 60; ++seed) {
    Dice dice(seed);
    FaultyDisk disk;
    {
      Node node(disk, limits, now);
      std::array<int, 2> depths{};
      for (int step = 0; step < 60; ++step) {
        const int side = static_cast<int>(dice.below(2));
        const bool takes = depths[side] > 0 && dice.oneIn(2);
        takes ? consume(node, side == 0 ? "x" : "y", 1)
              : static_cast<void>(send(node, side == 0 ? "x" : "y", {.number = 2 * step + side}));
        depths[side] += takes ? -1 : 1;
      }
      node.engine.close();
    }
    for (const journal::Segment& segment : journal::listSegments(disk)) {
      if (dice.oneIn(3)) disk.contents(journal::segmentName(segment.start))[dice.below(4) * blockBytes] ^= 1;
    }
    FaultyDisk repaired;
    store::repair(disk, repaired);
    for (const std::string name : {"x", "y"}) {
      const std::vector<int> found = contentsOf(repaired, name);
      for (const int number : found) EXPECT_EQ(number % 2, name == "x" ? 0 : 1) << "seed " << seed;
      EXPECT_TRUE(std::ranges::adjacent_find(found, std::greater_equal()) == found.end()) << "seed " << seed;
    }
  }
}

/// At the real sizes, since the reserve is worked out for them.
struct FullDisk : testing::Test {
  static constexpr std::size_t realChunkBytes = 1 << 20;

  int fill(const std::string& name, int most = INT32_MAX) {
    const auto client = node.connect({});
    int count = 0;
    while (count < most) {
      const Status status = client->send(Letter{.number = count, .size = 4000}.envelope(queue(name), now)).status;
      if (status == Status::Full) break;
      status == Status::Busy ? node.settle() : static_cast<void>(++count);
    }
    node.settle();
    return count;
  }

  FaultyDisk disk;
  Node node{disk, {4 << 20, store::minimumDiskBytes}, now, {}, realChunkBytes};
};

// Each acknowledgement takes a block, in all far more than the reserve, and the old backlog has to be moved for them.
TEST_F(FullDisk, DrainsOneMessageAtATimeBehindAnOldBacklogWithNoSpaceToBeHad) {
  fill("old", 1500);
  const int count = fill("new");
  EXPECT_GT((1500 + count) * 4000, store::minimumDiskBytes * 3 / 4);
  EXPECT_HOLDS(node.engine.statistics().full, "limits.disk");
  EXPECT_LE(disk.usedBytes(), store::minimumDiskBytes);

  disk.setCrowded(true);
  consume(node, "new", count);
  EXPECT_LE(disk.usedBytes(), store::minimumDiskBytes);
  EXPECT_EQ(send(node, "new", {.number = 1}), Status::Committed);
  EXPECT_EQ(browse(*node.connect({}), "old"), numbers(0, 1499));
}

// Their entries are copied in steps that end on a sealed batch, with nobody else writing.
TEST_F(FullDisk, ComesToRestSayingFullBehindManySmallMessages) {
  const auto client = node.connect({});
  Status status = Status::Committed;
  for (int number = 0; number < 60'000; ++number) {
    while (client->send(Letter{.number = number, .size = 16}.envelope(queue("old"), now)).status == Status::Busy) {
      node.settle();
    }
  }
  for (int number = 0, waits = 0; status != Status::Full; ++number) {
    const std::string name = number % 2 == 0 ? "kept" : "taken";
    status = client->send(Letter{.number = number, .size = 20'000}.envelope(queue(name), now)).status;
    waits = status == Status::Busy ? waits + 1 : 0;
    ASSERT_LT(waits, 5) << "producers wait for a compaction that has stopped";
    node.settle();
    if (status == Status::Committed && name == "taken") consume(node, name, 1);
  }
  EXPECT_HOLDS(node.engine.statistics().full, "limits.disk");
  EXPECT_GT(node.engine.statistics().compactedBytes, 60'000U * store::entryBytes);
}

TEST_F(FullDisk, LetsAHandlerRelayABacklogThatFillsIt) {
  fill("old", 1500);
  const int count = fill("in");
  Inbox inbox;
  const auto handler = node.connect({.handler = "relay"});
  const auto consumer = handler->consume({.destination = queue("in")}, inbox);
  consumer->setWindow(20);
  for (int relayed = 0, stalls = 0; relayed < count;) {
    ASSERT_LT(++stalls, 5) << "after " << relayed;
    for (node.settle(); !inbox.items.empty(); inbox.items.pop_front(), ++relayed, stalls = 0) {
      const std::string envelope = Letter{.number = relayed, .size = 4000}.envelope(queue("out"), now);
      const std::string_view sends[] = {envelope};
      const broker::Acknowledgement taken[] = {{consumer.get(), inbox.items.front().tag}};
      if (handler->commit({sends, taken}).status != Status::Committed) break;
    }
  }
  node.settle();
  EXPECT_LE(disk.usedBytes(), store::minimumDiskBytes);
  EXPECT_EQ(browse(*handler, "out"), numbers(0, count - 1));
}

}  // namespace
}  // namespace roost::simulation
