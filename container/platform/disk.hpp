// The journal's only door to the file system: one folder of files, read and written in whole blocks. Tests put a
// faulty disk behind it. Any thread may call; a failure throws std::system_error that names the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace roost::platform {

class Disk {
 public:
  /// Offsets, lengths and the addresses of buffers are multiples of this.
  static constexpr std::size_t blockBytes = 4096;

  class File {
   public:
    virtual ~File() = default;

    /// What lies past the end of the file reads as zeros.
    virtual void read(std::uint64_t offset, std::span<char> bytes) = 0;
    virtual void write(std::uint64_t offset, std::span<const char> bytes) = 0;

    /// Makes the file's size and contents survive a power loss, though not its name.
    virtual void sync() = 0;
  };

  struct Listed {
    std::string name;
    std::uint64_t size = 0;
  };

  struct Space {
    std::uint64_t freeBytes = 0;
    std::uint64_t totalBytes = 0;
  };

  virtual ~Disk() = default;

  /// For messages.
  virtual std::string pathOf(const std::string& name) const = 0;

  virtual std::vector<Listed> list() = 0;
  virtual std::shared_ptr<File> open(const std::string& name) = 0;

  /// Makes a file of zeros whose space is set aside, replacing any of that name. Returns null if there is no room.
  virtual std::shared_ptr<File> create(const std::string& name, std::uint64_t size) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  virtual void remove(const std::string& name) = 0;

  /// Makes the creations, renamings and removals so far survive a power loss.
  virtual void syncFolder() = 0;

  virtual Space space() = 0;
};

/// Makes the folder, and those above it, durably and closed to other users if they are missing.
std::unique_ptr<Disk> openDisk(const std::filesystem::path& folder);

std::unique_ptr<Disk> openDiskReadOnly(const std::filesystem::path& folder);

}  // namespace roost::platform
