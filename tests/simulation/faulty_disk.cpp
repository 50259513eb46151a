#include "simulation/faulty_disk.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace roost::simulation {
namespace {

constexpr std::size_t sectorBytes = 512;

void requireAligned(std::uint64_t offset, std::span<const char> bytes) {
  if ((offset | bytes.size() | reinterpret_cast<std::uintptr_t>(bytes.data())) % platform::Disk::blockBytes != 0) {
    throw std::logic_error("a read or write is not aligned");
  }
}

}  // namespace

class FaultyDisk::Inode final : public File {
 public:
  Inode(FaultyDisk& disk, std::string contents, bool sizeSynced)
      : bytes(std::move(contents)), disk_(disk), sizeSynced_(sizeSynced) {}

  void read(std::uint64_t offset, std::span<char> output) override {
    requireAligned(offset, output);
    const std::size_t count = offset < bytes.size() ? bytes.copy(output.data(), output.size(), offset) : 0;
    std::ranges::fill(output.subspan(count), 0);
  }

  void write(std::uint64_t offset, std::span<const char> input) override {
    requireAligned(offset, input);
    if (offset + input.size() > bytes.size()) throw std::logic_error("a write goes beyond the space set aside");
    const bool fails = disk_.failsNow();
    if (fails) input = input.first(disk_.dice_.below(input.size() / sectorBytes + 1) * sectorBytes);
    unsynced_.push_back({offset, bytes.substr(offset, input.size())});
    std::ranges::copy(input, bytes.data() + offset);
    if (fails) throw DiskFailure();
  }

  // A failed sync may have dropped the writes, and a later one would not say so.
  void sync() override {
    if (disk_.failsNow()) {
      if (disk_.dice_.oneIn(2)) tear();
      throw DiskFailure();
    }
    unsynced_.clear();
    sizeSynced_ = true;
  }

  /// Each sector ends up as any one of the writes to it left it, or as it was before them.
  void tear() {
    for (const Undo& undo : unsynced_ | std::views::reverse) {
      const std::uint64_t lossesInEight = disk_.dice_.pick({0, 0, 1, 4, 8});
      for (std::size_t at = 0; at < undo.before.size(); at += sectorBytes) {
        if (disk_.dice_.below(8) < lossesInEight) undo.before.copy(&bytes[undo.offset + at], sectorBytes, at);
      }
    }
    unsynced_.clear();
  }

  void losePower() {
    tear();
    if (!std::exchange(sizeSynced_, true)) bytes.resize(disk_.dice_.pick({0UL, bytes.size() / 2, bytes.size()}));
  }

  std::string syncedBytes() const {
    if (!sizeSynced_) return {};
    std::string synced = bytes;
    for (const Undo& undo : unsynced_ | std::views::reverse) undo.before.copy(&synced[undo.offset], undo.before.size());
    return synced;
  }

  std::string bytes;

 private:
  struct Undo {
    std::uint64_t offset;
    std::string before;
  };

  FaultyDisk& disk_;
  bool sizeSynced_;
  std::vector<Undo> unsynced_;
};

void FaultyDisk::Naming::applyTo(Folder& folder) const {
  if (!from.empty()) {
    const auto found = folder.find(from);
    if (found == folder.end() || found->second != inode) return;
    folder.erase(found);
  }
  if (!to.empty()) folder[to] = inode;
}

void FaultyDisk::losePower() {
  for (const Naming& naming : unsyncedNamings_) {
    if (dice_.oneIn(2)) naming.applyTo(syncedFolder_);
  }
  unsyncedNamings_.clear();
  folder_ = syncedFolder_;
  for (const auto& [name, inode] : folder_) inode->losePower();
}

void FaultyDisk::copySyncedTo(FaultyDisk& target) const {
  for (const auto& [name, inode] : syncedFolder_) {
    target.folder_[name] = std::make_shared<Inode>(target, inode->syncedBytes(), true);
  }
  target.syncedFolder_ = target.folder_;
}

std::string& FaultyDisk::contents(const std::string& name) { return folder_.at(name)->bytes; }

std::uint64_t FaultyDisk::usedBytes() const {
  std::uint64_t used = 0;
  for (const auto& [name, inode] : folder_) used += inode->bytes.size();
  return used;
}

std::vector<platform::Disk::Listed> FaultyDisk::list() {
  std::vector<Listed> files;
  for (const auto& [name, inode] : folder_) files.push_back({name, inode->bytes.size()});
  return files;
}

std::shared_ptr<platform::Disk::File> FaultyDisk::open(const std::string& name) { return folder_.at(name); }

std::shared_ptr<platform::Disk::File> FaultyDisk::create(const std::string& name, std::uint64_t size) {
  if (size > space().freeBytes) return nullptr;
  const auto inode = std::make_shared<Inode>(*this, std::string(size, '\0'), false);
  this->name({"", name, inode});
  return inode;
}

void FaultyDisk::rename(const std::string& from, const std::string& to) { name({from, to, folder_.at(from)}); }
void FaultyDisk::remove(const std::string& name) { this->name({name, "", folder_.at(name)}); }

void FaultyDisk::syncFolder() {
  if (failsNow()) throw DiskFailure();
  syncedFolder_ = folder_;
  unsyncedNamings_.clear();
}

platform::Disk::Space FaultyDisk::space() {
  return {crowded_ ? 0 : totalBytes_ - std::min(totalBytes_, usedBytes()), totalBytes_};
}

bool FaultyDisk::failsNow() {
  if (!untilFailure_ || (*untilFailure_)-- > 0) return false;
  untilFailure_.reset();
  return true;
}

void FaultyDisk::name(const Naming& naming) {
  if (failsNow()) throw DiskFailure();
  naming.applyTo(folder_);
  unsyncedNamings_.push_back(naming);
}

}  // namespace roost::simulation
