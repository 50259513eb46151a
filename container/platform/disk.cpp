#include "platform/disk.hpp"

#include "platform/file_descriptor.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>

namespace roost::platform {
namespace {

FileDescriptor openFolder(const std::filesystem::path& path) {
  FileDescriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) throwErrno("cannot open " + path.string());
  return folder;
}

void makeFolder(const std::filesystem::path& path) {
  if (std::filesystem::exists(path)) return;
  makeFolder(path.parent_path());
  if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) throwErrno("cannot make " + path.string());
  if (::fsync(openFolder(path.parent_path()).get()) != 0) throwErrno("cannot sync " + path.parent_path().string());
}

bool isNoRoom(int error) { return error == ENOSPC || error == EDQUOT; }

class RealFile final : public Disk::File {
 public:
  // Going round the page cache takes under half the CPU, and the store has a cache of its own. A file system that
  // cannot do it refuses the flag, and works without.
  RealFile(FileDescriptor descriptor, std::string path) : descriptor_(std::move(descriptor)), path_(std::move(path)) {
    ::fcntl(descriptor_.get(), F_SETFL, O_DIRECT);
  }

  void read(std::uint64_t offset, std::span<char> bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = ::pread(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throwErrno("cannot read " + path_ + " at offset " + std::to_string(offset));
      bytes = bytes.subspan(count);
      offset += count;
      if (count == 0 || count % Disk::blockBytes != 0) break;
    }
    std::ranges::fill(bytes, 0);
  }

  void write(std::uint64_t offset, std::span<const char> bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = ::pwrite(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throwErrno("cannot write " + path_ + " at offset " + std::to_string(offset));
      bytes = bytes.subspan(count);
      offset += count;
    }
  }

  void sync() override {
    if (::fdatasync(descriptor_.get()) != 0) throwErrno("cannot sync " + path_);
  }

 private:
  FileDescriptor descriptor_;
  std::string path_;
};

class RealDisk final : public Disk {
 public:
  RealDisk(std::filesystem::path path, int access)
      : path_(std::move(path)), folder_(openFolder(path_)), access_(access | O_CLOEXEC) {}

  std::string pathOf(const std::string& name) const override { return (path_ / name).string(); }

  std::vector<Listed> list() override {
    std::vector<Listed> files;
    for (const auto& entry : std::filesystem::directory_iterator(path_)) {
      if (entry.is_regular_file()) files.push_back({entry.path().filename().string(), entry.file_size()});
    }
    return files;
  }

  std::shared_ptr<File> open(const std::string& name) override {
    FileDescriptor file(::openat(folder_.get(), name.c_str(), access_));
    if (!file) throwErrno("cannot open " + pathOf(name));
    return std::make_shared<RealFile>(std::move(file), pathOf(name));
  }

  std::shared_ptr<File> create(const std::string& name, std::uint64_t size) override {
    FileDescriptor file(::openat(folder_.get(), name.c_str(), access_ | O_CREAT | O_TRUNC, 0600));
    if (!file && isNoRoom(errno)) return nullptr;
    if (!file) throwErrno("cannot create " + pathOf(name));
    int error = EINTR;
    while (error == EINTR) error = ::posix_fallocate(file.get(), 0, static_cast<off_t>(size));
    if (error == 0) return std::make_shared<RealFile>(std::move(file), pathOf(name));
    remove(name);
    if (isNoRoom(error)) return nullptr;
    throw std::system_error(error, std::generic_category(), "cannot set aside space for " + pathOf(name));
  }

  void rename(const std::string& from, const std::string& to) override {
    if (::renameat(folder_.get(), from.c_str(), folder_.get(), to.c_str()) != 0) {
      throwErrno("cannot rename " + pathOf(from));
    }
  }

  void remove(const std::string& name) override {
    if (::unlinkat(folder_.get(), name.c_str(), 0) != 0) throwErrno("cannot remove " + pathOf(name));
  }

  void syncFolder() override {
    if (::fsync(folder_.get()) != 0) throwErrno("cannot sync " + path_.string());
  }

  Space space() override {
    struct statvfs status{};
    if (::fstatvfs(folder_.get(), &status) != 0) throwErrno("cannot measure the file system of " + path_.string());
    if (status.f_blocks == 0) return {UINT64_MAX / 4, UINT64_MAX / 4};  // one with no fixed size
    return {status.f_bavail * status.f_frsize, status.f_blocks * status.f_frsize};
  }

 private:
  std::filesystem::path path_;
  FileDescriptor folder_;
  int access_;
};

}  // namespace

std::unique_ptr<Disk> openDisk(const std::filesystem::path& folder) {
  makeFolder(std::filesystem::absolute(folder));
  return std::make_unique<RealDisk>(folder, O_RDWR);
}

std::unique_ptr<Disk> openDiskReadOnly(const std::filesystem::path& folder) {
  return std::make_unique<RealDisk>(folder, O_RDONLY);
}

}  // namespace roost::platform
