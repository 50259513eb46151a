#include "deployment/deploy_folder.hpp"

#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "platform/log.hpp"

#include <fcntl.h>
#include <sys/file.h>

namespace roost::deployment {

namespace fs = std::filesystem;

namespace {

// An installation is copied into the first folder, which is then renamed to the second. From then on it is decided, and
// whoever next takes the lock finishes it if its own process could not. A file NAME.toml.remove there removes
// NAME.toml.
constexpr std::string_view stagingName = ".installing";
constexpr std::string_view decidedName = ".installed";
constexpr std::string_view removalSuffix = ".remove";

// A folder that another operator made may be theirs alone to empty, but whoever writes to deploy/ can move it aside.
void discard(const fs::path& path) {
  std::error_code refused;
  fs::remove_all(path, refused);
  if (!refused) return;
  const auto time = platform::wallTime().time_since_epoch().count();
  fs::rename(path, path.parent_path() / (".discarded-" + std::to_string(time) + "-" + path.filename().string()));
}

/// Can be repeated after being cut short anywhere.
void moveIn(const fs::path& decided, const fs::path& folder) {
  for (const fs::path& from : std::set<fs::path>(fs::directory_iterator(decided), {})) {
    const bool isRemoval = from.extension() == removalSuffix;
    const fs::path to = folder / (isRemoval ? from.stem() : from.filename());
    if (isRemoval || fs::is_directory(from)) discard(to);
    if (!isRemoval) fs::rename(from, to);
  }
  platform::syncPath(folder);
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

platform::FileDescriptor DeployFolder::tryLockForReading() const {
  const bool isCutShort = fs::exists(path_ / decidedName);
  platform::FileDescriptor held = lock((isCutShort ? LOCK_EX : LOCK_SH) | LOCK_NB);
  if (!held || !fs::exists(path_ / decidedName)) return held;
  if (!isCutShort) return {};  // it was cut short just now, and finishing it takes the other lock
  try {
    finishInstalling();
  } catch (const std::exception& error) {
    log::error("cannot finish a `roost deploy` that was cut short: {}", error.what());
  }
  return held;
}

void DeployFolder::install(const Bundle& source, Leftovers leftovers) const {
  const platform::FileDescriptor held = lock(LOCK_EX);
  finishInstalling();
  const Bundle staged{path_ / stagingName, source.library};
  discard(staged.folder);
  fs::create_directory(staged.folder);
  try {
    fs::permissions(staged.folder, fs::status(path_).permissions());
    source.copyTo(staged.folder);
    for (fs::path part : {staged.dependencyFolder(), staged.descriptorFile()}) {
      if (leftovers == Leftovers::Remove && !fs::exists(part))
        platform::openFile(part += removalSuffix, O_WRONLY | O_CREAT);
    }
    platform::syncTree(staged.folder);
    fs::rename(staged.folder, path_ / decidedName);
  } catch (const std::exception&) {
    std::error_code ignored;
    fs::remove_all(staged.folder, ignored);
    throw;
  }
  platform::syncPath(path_);
  finishInstalling();
}

void DeployFolder::finishInstalling() const {
  const fs::path decided = path_ / decidedName;
  if (!fs::exists(decided)) return;
  try {
    moveIn(decided, path_);
  } catch (const std::exception& error) {
    discard(decided);  // or it would stand in the way of every later change
    throw std::runtime_error(error.what() +
                             std::string("; deploy/ may hold only some of the new files, so deploy again"));
  }
  discard(decided);
  platform::syncPath(path_);
}

void DeployFolder::remove(const std::string& library) const {
  const platform::FileDescriptor held = lock(LOCK_EX);
  finishInstalling();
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
