#include "server/home_lock.hpp"

#include "platform/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace roost::server {

platform::FileDescriptor lockHome(const std::filesystem::path& home) {
  namespace fs = std::filesystem;
  const fs::path data = home / "data";
  if (::mkdir(data.c_str(), 0700) == 0) {
    platform::syncPath(home);
  } else if (errno != EEXIST) {
    platform::throwErrno("cannot make " + data.string());
  }
  platform::FileDescriptor lock = platform::openFile(data / "lock", O_RDWR | O_CREAT, 0600);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) platform::throwErrno("cannot lock " + (data / "lock").string());
    throw std::runtime_error("the home " + home.string() + " is already in use by another roost process");
  }
  constexpr fs::perms others = fs::perms::group_all | fs::perms::others_all;
  if ((fs::status(data).permissions() & others) != fs::perms::none) {
    fs::permissions(data, others, fs::perm_options::remove);
  }
  return lock;
}

}  // namespace roost::server
