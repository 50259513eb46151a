#include "platform/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>

namespace roost::platform {

namespace fs = std::filesystem;

FileDescriptor openFile(const fs::path& path, int flags, mode_t mode) {
  FileDescriptor file(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file) throwErrno("cannot open " + path.string());
  return file;
}

void readPieces(const fs::path& path, const std::function<void(std::string_view)>& take) {
  const FileDescriptor file = openFile(path, O_RDONLY | O_NONBLOCK);  // opening a FIFO must not wait
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) throwErrno("cannot read " + path.string());
  if (!S_ISREG(status.st_mode)) {
    throw std::system_error(std::make_error_code(std::errc::invalid_argument), path.string() + " is not a plain file");
  }
  std::array<char, 64 << 10> piece;
  while (const ssize_t size = ::read(file.get(), piece.data(), piece.size())) {
    if (size > 0) take({piece.data(), static_cast<std::size_t>(size)});
    if (size < 0 && errno != EINTR) throwErrno("cannot read " + path.string());
  }
}

std::string readFile(const fs::path& path, std::size_t maxBytes) {
  std::string contents;
  readPieces(path, [&](std::string_view piece) {
    if (piece.size() > maxBytes - contents.size()) {
      throw std::system_error(std::make_error_code(std::errc::file_too_large),
                              path.string() + " holds more than " + std::to_string(maxBytes) + " bytes");
    }
    contents += piece;
  });
  return contents;
}

void writeAll(int descriptor, std::string_view bytes, const fs::path& name) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
    if (written < 0 && errno != EINTR) throwErrno("cannot write " + name.string());
  }
}

void replaceFile(const fs::path& path, std::string_view bytes, mode_t mode) {
  const fs::path fresh = path.string() + ".new";
  fs::remove(fresh);
  const FileDescriptor file = openFile(fresh, O_WRONLY | O_CREAT | O_EXCL, mode);
  writeAll(file.get(), bytes, fresh);
  if (::fsync(file.get()) != 0) throwErrno("cannot sync " + fresh.string());
  fs::rename(fresh, path);
  syncPath(fs::absolute(path).parent_path());
}

void syncPath(const fs::path& path) {
  if (::fsync(openFile(path, O_RDONLY).get()) != 0) throwErrno("cannot sync " + path.string());
}

void syncTree(const fs::path& folder) {
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_symlink()) syncPath(entry.path());
  }
  syncPath(folder);
}

}  // namespace roost::platform
