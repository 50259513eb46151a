#include "journal/format.hpp"

#include "journal/buffer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <random>
#include <system_error>

namespace roost::journal {
namespace {

constexpr std::array<char, 12> magic = {'r', 'o', 'o', 's', 't', 'j', 'o', 'u', 'r', 'n', 'a', 'l'};

struct StoredHead {
  std::array<char, 12> magic;
  std::uint32_t version;
  Head head;
  std::uint64_t checksum;
};
static_assert(sizeof(StoredHead) == 64);

std::uint64_t checksumOf(const StoredHead& stored) {
  return checksum({reinterpret_cast<const char*>(&stored), offsetof(StoredHead, checksum)});
}

std::uint64_t checksumOf(const char* batch, const BatchHeader& header) {
  return checksum(std::string_view(batch, sizeof header + header.payloadBytes).substr(sizeof header.checksum));
}

bool isPossible(const Head& head) {
  return (head.start | head.synced | head.end) % blockBytes == 0 && head.start <= head.synced &&
         head.synced <= head.end;
}

std::optional<std::uint64_t> sizeOfHead(platform::Disk& disk) {
  const auto files = disk.list();
  const auto found = std::ranges::find(files, headName, &platform::Disk::Listed::name);
  return found == files.end() ? std::nullopt : std::optional(found->size);
}

}  // namespace

Damage::Damage(const std::string& finding)
    : std::runtime_error("the journal is damaged: " + finding +
                         "; restore a backup, or salvage the rest with \"roost repair\""),
      finding_(finding) {}

void finishBatch(char* batch, BatchHeader header) {
  const std::size_t used = sizeof header + header.payloadBytes;
  std::memset(batch + used, 0, header.storedBytes() - used);
  std::memcpy(batch, &header, sizeof header);
  header.checksum = checksumOf(batch, header);
  std::memcpy(batch, &header, sizeof header);
}

bool isIntact(const char* batch) {
  const auto header = load<BatchHeader>(batch);
  return header.checksum == checksumOf(batch, header);
}

std::uint64_t randomSalt() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

bool hasHead(platform::Disk& disk) { return sizeOfHead(disk).has_value(); }

Head readHead(platform::Disk& disk) {
  const std::optional<std::uint64_t> size = sizeOfHead(disk);
  if (!size) throw Damage(disk.pathOf(headName) + " is missing");
  const Buffer block(blockBytes);
  disk.open(headName)->read(0, block.bytes());
  const auto stored = load<StoredHead>(block.data());
  if (stored.magic == magic && stored.version > formatVersion) {
    throw std::runtime_error(
        fmt::format("{} is of journal format {}, and this Roost reads up to format {}; run a later version of Roost",
                    disk.pathOf(headName), stored.version, formatVersion));
  }
  if (*size < blockBytes) throw Damage(fmt::format("{} is cut short at offset {}", disk.pathOf(headName), *size));
  if (stored.checksum != checksumOf(stored) || !isPossible(stored.head)) {
    throw Damage(disk.pathOf(headName) + " at offset 0 fails its checksum");
  }
  return stored.head;
}

void writeHead(platform::Disk::File& file, const Head& head) {
  StoredHead stored{magic, formatVersion, head, 0};
  stored.checksum = checksumOf(stored);
  const Buffer block = Buffer::zeroed(blockBytes);
  std::memcpy(block.data(), &stored, sizeof stored);
  file.write(0, block.bytes());
  file.sync();
}

void createHead(platform::Disk& disk, const Head& head) {
  const std::string draft = std::string(headName) + ".new";
  const auto file = disk.create(draft, blockBytes);
  if (!file) throw std::system_error(ENOSPC, std::generic_category(), "cannot create " + disk.pathOf(headName));
  writeHead(*file, head);
  disk.rename(draft, headName);
  disk.syncFolder();
}

std::string segmentName(Position start) { return fmt::format("{:016x}.segment", start); }

std::optional<Position> segmentStart(std::string_view name) {
  Position start = 0;
  std::from_chars(name.data(), name.data() + name.size(), start, 16);
  if (name != segmentName(start) || start % blockBytes != 0) return std::nullopt;
  return start;
}

}  // namespace roost::journal
