// A disk in memory that promises no more than a real one. At a power loss it loses, tears and reorders what was not
// synced, sector by sector, and forgets changes to the folder. Any change can be made to fail. One thread.
#pragma once

#include "platform/disk.hpp"
#include "simulation/dice.hpp"

#include <map>
#include <optional>
#include <stdexcept>

namespace roost::simulation {

struct DiskFailure : std::runtime_error {
  DiskFailure() : std::runtime_error("the simulated disk failed") {}
};

class FaultyDisk : public platform::Disk {
 public:
  explicit FaultyDisk(std::uint64_t seed = 1, std::uint64_t totalBytes = std::uint64_t{1} << 30)
      : dice_(seed), totalBytes_(totalBytes) {}

  /// Lets that many changes succeed, and throws DiskFailure from the next.
  void failAfter(std::optional<std::uint64_t> changes) { untilFailure_ = changes; }

  /// Has someone else take all of the free space, or give it back.
  void setCrowded(bool crowded) { crowded_ = crowded; }

  /// No file may be open.
  void losePower();

  /// Puts into `target` only what is sure to survive a power loss.
  void copySyncedTo(FaultyDisk& target) const;

  /// A file's bytes, to damage.
  std::string& contents(const std::string& name);
  std::uint64_t usedBytes() const;

  std::string pathOf(const std::string& name) const override { return "journal/" + name; }
  std::vector<Listed> list() override;
  std::shared_ptr<File> open(const std::string& name) override;
  std::shared_ptr<File> create(const std::string& name, std::uint64_t size) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& name) override;
  void syncFolder() override;
  Space space() override;

 private:
  class Inode;
  using Folder = std::map<std::string, std::shared_ptr<Inode>>;

  /// A creation has no `from`, and a removal no `to`.
  struct Naming {
    std::string from;
    std::string to;
    std::shared_ptr<Inode> inode;
    void applyTo(Folder& folder) const;
  };

  bool failsNow();
  void name(const Naming& naming);

  Dice dice_;
  std::uint64_t totalBytes_;
  bool crowded_ = false;
  std::optional<std::uint64_t> untilFailure_;
  Folder folder_;
  Folder syncedFolder_;
  std::vector<Naming> unsyncedNamings_;
};

}  // namespace roost::simulation
