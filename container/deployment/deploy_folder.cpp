#include "deployment/deploy_folder.hpp"

#include "platform/clock.hpp"
#include "platform/files.hpp"

#include <fcntl.h>
#include <sys/file.h>

namespace roost::deployment {

namespace fs = std::filesystem;

namespace {

// A folder that another operator made may be theirs alone to empty, but whoever writes to deploy/ can move it aside.
void discard(const fs::path& path) {
  std::error_code refused;
  fs::remove_all(path, refused);
  if (!refused) return;
  const auto time = platform::wallTime().time_since_epoch().count();
  fs::rename(path, path.parent_path() / (".discarded-" + std::to_string(time) + "-" + path.filename().string()));
}

}  // namespace

DeployFolder::DeployFolder(const fs::path& home) : path_(fs::absolute(home) / "deploy") {
  if (!fs::is_directory(path_)) {
    throw std::runtime_error(home.string() +
                             " has no deploy/ folder, so it is not a Roost home: make one with `roost init`, or name "
                             "another with --home");
  }
  checkPermissions();
}

std::set<std::string> DeployFolder::libraries() const {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(path_)) {
    const std::string name = entry.path().stem();
    if (entry.path().extension() == ".so" && isLibraryName(name)) names.insert(name);
  }
  return names;
}

void DeployFolder::checkPermissions() const {
  if ((fs::status(path_).permissions() & fs::perms::others_write) == fs::perms::none) return;
  throw std::runtime_error(path_.string() + " is world-writable, so any user could run code here: chmod o-w it");
}

platform::FileDescriptor DeployFolder::tryLockForReading() const { return lock(LOCK_SH | LOCK_NB); }

void DeployFolder::install(const Bundle& source, Leftovers leftovers) const {
  const platform::FileDescriptor held = lock(LOCK_EX);
  const Bundle staged{path_ / ".installing", source.library};
  const Bundle target = bundle(source.library);
  fs::remove_all(staged.folder);
  fs::create_directory(staged.folder);
  try {
    fs::permissions(staged.folder, fs::status(path_).permissions());
    source.copyTo(staged.folder);
    platform::syncTree(staged.folder);
    for (const auto part : {&Bundle::dependencyFolder, &Bundle::descriptorFile, &Bundle::libraryFile}) {
      const fs::path from = (staged.*part)();
      const fs::path to = (target.*part)();
      const bool isGiven = fs::exists(from);
      if (isGiven ? fs::is_directory(from) : leftovers == Leftovers::Remove) discard(to);
      if (isGiven) fs::rename(from, to);
    }
  } catch (const std::exception&) {
    std::error_code ignored;
    fs::remove_all(staged.folder, ignored);
    throw;
  }
  fs::remove(staged.folder);
  platform::syncPath(path_);
}

void DeployFolder::remove(const std::string& library) const {
  const platform::FileDescriptor held = lock(LOCK_EX);
  const Bundle target = bundle(library);
  for (const fs::path& part : {target.libraryFile(), target.descriptorFile(), target.dependencyFolder()}) {
    discard(part);
  }
  platform::syncPath(path_);
}

void DeployFolder::copyTo(const fs::path& target) const {
  const platform::FileDescriptor held = lock(LOCK_SH);
  fs::create_directories(target);
  fs::permissions(target, fs::status(path_).permissions() & fs::perms{0775});
  for (const std::string& library : libraries()) bundle(library).copyTo(target);
  platform::syncTree(target);
}

platform::FileDescriptor DeployFolder::lock(int operation) const {
  platform::FileDescriptor folder = platform::openFile(path_, O_RDONLY | O_DIRECTORY);
  while (::flock(folder.get(), operation) != 0) {
    if (errno == EWOULDBLOCK) return {};
    if (errno != EINTR) platform::throwErrno("cannot lock " + path_.string());
  }
  return folder;
}

}  // namespace roost::deployment
