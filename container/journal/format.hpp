// The journal's bytes: one stream of batches, cut into segment files, and a head file that says where the stream
// starts and ends. docs/journal.md gives the layout. For any thread.
#pragma once

#include "platform/checksum.hpp"
#include "platform/disk.hpp"

#include <cstring>
#include <optional>
#include <stdexcept>
#include <string_view>

namespace roost::journal {

/// An offset in the stream. It only grows, and names the same byte in every copy of a journal.
using Position = std::uint64_t;

inline constexpr std::uint32_t formatVersion = 1;
inline constexpr std::size_t blockBytes = platform::Disk::blockBytes;
inline constexpr const char* headName = "head";

constexpr std::uint64_t roundDown(std::uint64_t number, std::uint64_t unit = blockBytes) {
  return number - number % unit;
}

constexpr std::uint64_t roundUp(std::uint64_t number, std::uint64_t unit = blockBytes) {
  return roundDown(number + unit - 1, unit);
}

template <class Plain>
Plain load(const char* bytes) {
  Plain plain;
  std::memcpy(&plain, bytes, sizeof plain);
  return plain;
}

using platform::checksum;

/// Stored data is not what was written.
class Damage : public std::runtime_error {
 public:
  /// `finding` names the file and offset, and says what is wrong there.
  explicit Damage(const std::string& finding);
  const std::string& finding() const { return finding_; }

 private:
  std::string finding_;
};

struct BatchHeader {
  std::uint64_t checksum = 0;  // of the rest of the header, and the payload
  std::uint64_t salt = 0;
  Position position = 0;
  Position synced = 0;  // all before this was synced when the batch was written
  std::uint32_t run = 0;
  std::uint32_t payloadBytes = 0;

  /// With the padding, which keeps the next batch out of the blocks that this one synced.
  std::uint64_t storedBytes() const { return roundUp(sizeof(BatchHeader) + payloadBytes); }
};
static_assert(sizeof(BatchHeader) == 40);

/// Puts the header, with its checksum, before the payload that `batch` already holds, and zeros after it.
void finishBatch(char* batch, BatchHeader header);
bool isIntact(const char* batch);

struct Head {
  std::uint64_t salt = 0;  // random, so that no message can pass for a batch
  Position start = 0;      // of the first batch that counts
  Position synced = 0;     // all before this is known to be synced
  Position end = 0;        // of the last segment
  std::uint32_t run = 0;   // counts starts; a batch at or past `synced` from an earlier run is a leftover
  std::uint32_t closed = 0;

  bool operator==(const Head&) const = default;
};

std::uint64_t randomSalt();

bool hasHead(platform::Disk& disk);

/// Throws Damage, or std::runtime_error for a later format.
Head readHead(platform::Disk& disk);

/// Writes and syncs. The head fits one sector, which a disk writes whole or not at all.
void writeHead(platform::Disk::File& file, const Head& head);

/// Makes the head file appear whole or not at all.
void createHead(platform::Disk& disk, const Head& head);

std::string segmentName(Position start);
std::optional<Position> segmentStart(std::string_view name);

}  // namespace roost::journal
