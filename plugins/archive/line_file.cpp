#include "line_file.hpp"

#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <system_error>

namespace fs = std::filesystem;

namespace {

constexpr std::string_view extension = ".jsonl";

void require(bool succeeded, const char* action, const fs::path& path) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), action + (" " + path.string()));
}

LineFile::Handle open(const fs::path& path, const char* mode) { return {std::fopen(path.c_str(), mode), std::fclose}; }

void syncFolder(const fs::path& folder) {
  const LineFile::Handle handle = open(folder, "re");
  require(handle && fsync(fileno(handle.get())) == 0, "cannot sync", folder);
}

void createFolders(const fs::path& folder) {
  if (fs::exists(folder)) return;
  createFolders(folder.parent_path());
  fs::create_directory(folder);
  syncFolder(folder.parent_path());
}

/// "20300101T120000.000000Z"
std::string timeNow() {
  std::timespec now{};
  std::timespec_get(&now, TIME_UTC);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y%m%dT%H%M%S.", gmtime_r(&now.tv_sec, &parts));
  return text.data() + std::to_string(1'000'000 + now.tv_nsec / 1000).substr(1) + "Z";
}

void trimTornLine(const fs::path& path) {
  const LineFile::Handle file = open(path, "r+e");
  if (!file || flock(fileno(file.get()), LOCK_EX | LOCK_NB) != 0) return;  // moved away, made read-only, or in use
  const int descriptor = fileno(file.get());
  const off_t size = lseek(descriptor, 0, SEEK_END);
  off_t end = size;
  for (std::array<char, 4096> block{}; end > 0;) {
    const off_t length = std::min<off_t>(end, block.size());
    end -= length;
    require(pread(descriptor, block.data(), length, end) == length, "cannot read", path);
    const std::size_t newline = std::string_view(block.data(), length).rfind('\n');
    if (newline == std::string_view::npos) continue;
    end += static_cast<off_t>(newline) + 1;
    break;
  }
  if (end != size) require(ftruncate(descriptor, end) == 0, "cannot trim", path);
}

}  // namespace

LineFile::LineFile(const fs::path& folder, std::string_view prefix) {
  createFolders(fs::absolute(folder));
  do {
    path_ = folder / (std::string(prefix) + "-" + timeNow() + std::string(extension));
    file_ = open(path_, "wxe");
  } while (!file_ && errno == EEXIST);
  require(file_ && flock(fileno(file_.get()), LOCK_EX) == 0, "cannot create", path_);
  syncFolder(folder);
}

void LineFile::append(std::string_view line) {
  const int descriptor = fileno(file_.get());
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t written = write(descriptor, rest.data(), rest.size());
    require(written >= 0 || errno == EINTR, "cannot write", path_);
    rest.remove_prefix(std::max<ssize_t>(written, 0));
  }
  require(fdatasync(descriptor) == 0, "cannot sync", path_);
  size_ += line.size();
}

void trimTornLines(const fs::path& folder, std::string_view prefix) {
  if (!fs::exists(folder)) return;
  const std::size_t nameSize = prefix.size() + 1 + timeNow().size() + extension.size();
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.size() == nameSize && name.starts_with(prefix) && name.ends_with("Z" + std::string(extension))) {
      trimTornLine(entry.path());
    }
  }
}
