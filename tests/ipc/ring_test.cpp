#include "ipc/records.hpp"

#include <gtest/gtest.h>

#include <deque>
#include <random>

namespace roost::ipc {
namespace {

class Ring : public testing::Test {
 protected:
  std::atomic<std::uint64_t> written = 0;
  std::atomic<std::uint64_t> read = 0;
  std::array<char, 256> data{};
  RingWriter writer{{&written, &read, data}};
  RingReader reader{{&written, &read, data}};
  std::string record;
};

TEST_F(Ring, CarriesRecordsOfAnySizeInOrder) {
  std::mt19937 random(1);
  std::deque<std::string> expected;
  for (int step = 0; step < 50'000 || !expected.empty(); ++step) {
    if (step < 50'000 && random() % 4 == 0) {
      std::string& bytes = expected.emplace_back(random() % (random() % 8 == 0 ? 1000 : 60), '\0');
      for (char& byte : bytes) byte = static_cast<char>(random());
      const std::string_view whole = bytes;
      writer.write({whole.substr(0, whole.size() / 3), whole.substr(whole.size() / 3)});
    }
    if (random() % 2 == 0) writer.publish();
    if (random() % 2 == 0) reader.release();
    if (reader.read(record)) {
      ASSERT_EQ(record, expected.at(0)) << "at step " << step;
      expected.pop_front();
    }
  }
}

TEST_F(Ring, ShowsNothingUntilItIsPublished) {
  writer.write({"one"});
  EXPECT_FALSE(reader.read(record));
  EXPECT_TRUE(writer.publish());
  EXPECT_TRUE(reader.read(record));
  EXPECT_FALSE(writer.publish());
}

TEST_F(Ring, RefusesPositionsThatNoPeerWouldWrite) {
  written = data.size() + 1;
  EXPECT_THROW(reader.read(record), Corruption);
  read = 1;
  EXPECT_THROW(writer.room(), Corruption);
}

TEST_F(Ring, NoticesAnyFlippedBitOfAResult) {
  write(writer, Result{.id = DeliveryId{7}, .body = "effects", .receipt = "receipt", .messageId = "ID:1"});
  writer.publish();
  Result result;
  for (std::size_t bit = 0; bit < written * 8; ++bit) {
    data[bit / 8] ^= static_cast<char>(1 << bit % 8);
    RingReader fresh({&written, &read, data});
    EXPECT_THROW(fresh.read(record) ? readResult(record, result) : void(), Corruption) << "bit " << bit;
    data[bit / 8] ^= static_cast<char>(1 << bit % 8);
  }
  ASSERT_TRUE(reader.read(record));
  readResult(record, result);
  EXPECT_EQ(result.body, "effects");
}

}  // namespace
}  // namespace roost::ipc
