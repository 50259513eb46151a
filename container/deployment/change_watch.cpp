#include "deployment/change_watch.hpp"

#include <fcntl.h>
#include <sys/inotify.h>

#include <array>
#include <csignal>

namespace roost::deployment {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t fileEnds = IN_CLOSE_WRITE | IN_DELETE | IN_MOVE;
constexpr std::uint32_t anyChange = fileEnds | IN_CREATE | IN_MODIFY | IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF;

}  // namespace

ChangeWatch::ChangeWatch() : inotify_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  if (!inotify_) platform::throwErrno("cannot watch deploy/ (see fs.inotify.max_user_instances)");
}

bool ChangeWatch::drain() {
  alignas(inotify_event) std::array<char, 16 << 10> buffer;
  const ssize_t size = ::read(inotify_.get(), buffer.data(), buffer.size());
  bool matters = false;
  for (ssize_t at = 0; at < size;) {
    const auto& event = *reinterpret_cast<const inotify_event*>(buffer.data() + at);
    at += static_cast<ssize_t>(sizeof event + event.len);
    const std::string_view name = event.len > 0 ? event.name : "";
    const auto folder = folders_.find(event.wd);
    if (folder == folders_.end()) {
      matters |= event.wd != parentWatch_ || name == child_;
      continue;
    }
    matters = true;
    const fs::path file = folder->second / name;
    std::error_code gone;
    const bool isNewAndEmpty = (event.mask & IN_CREATE) != 0 && fs::file_size(file, gone) == 0;
    if ((event.mask & IN_MODIFY) != 0 || isNewAndEmpty) unclosed_.insert(file);
    if ((event.mask & fileEnds) != 0) unclosed_.erase(file);
  }
  return matters;
}

bool ChangeWatch::watch(const std::set<fs::path>& folders, const fs::path& parent, const std::string& child) {
  parentWatch_ = ::inotify_add_watch(inotify_.get(), parent.c_str(), IN_CREATE | IN_MOVED_TO | IN_MASK_ADD);
  child_ = child;
  std::map<int, fs::path> watched;
  bool hasNew = false;
  for (const fs::path& folder : folders) {
    const int number = ::inotify_add_watch(inotify_.get(), folder.c_str(), anyChange | IN_ONLYDIR);
    if (number < 0 && errno == ENOSPC) {
      platform::throwErrno("cannot watch " + folder.string() + " (see fs.inotify.max_user_watches)");
    }
    std::error_code gone;
    if (number < 0 || !watched.emplace(number, fs::canonical(folder, gone)).second) continue;
    hasNew |= !folders_.contains(number);
  }
  for (const auto& [number, folder] : folders_) {
    if (watched.contains(number)) continue;
    ::inotify_rm_watch(inotify_.get(), number);
    std::erase_if(unclosed_, [&gone = folder](const fs::path& file) { return file.parent_path() == gone; });
  }
  folders_ = std::move(watched);
  return hasNew;
}

// The kernel refuses a read lease on a file that is open for writing, but only the file's owner may ask for one.
ChangeWatch::Writer ChangeWatch::writerOf(const fs::path& file) const {
  std::error_code gone;
  if (!fs::is_regular_file(file, gone)) return Writer::None;
  const platform::FileDescriptor probe(::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  // A writer that comes during the lease raises a signal here; SIGURG is ignored, where SIGIO would kill.
  if (::fcntl(probe.get(), F_SETSIG, SIGURG) == 0) {
    if (::fcntl(probe.get(), F_SETLEASE, F_RDLCK) == 0) {
      ::fcntl(probe.get(), F_SETLEASE, F_UNLCK);
      return Writer::None;
    }
    if (errno == EAGAIN) return Writer::Present;
  }
  return unclosed_.contains(fs::canonical(file, gone)) ? Writer::Likely : Writer::None;
}

}  // namespace roost::deployment
