// HOME/deploy, as the container and the commands both use it. Changes made here reach a running container as one step,
// because they hold the folder's lock. Its functions block and throw std::runtime_error. For any thread.
#pragma once

#include "deployment/bundle.hpp"
#include "platform/file_descriptor.hpp"

#include <set>

namespace roost::deployment {

class DeployFolder {
 public:
  /// What `install` does with a descriptor or .libs/ that is deployed and that the new files lack.
  enum class Leftovers { Keep, Remove };

  /// Throws if the home has no deploy/, or one that everybody may write to.
  explicit DeployFolder(const std::filesystem::path& home);

  const std::filesystem::path& path() const { return path_; }
  Bundle bundle(const std::string& library) const { return {path_, library}; }
  std::set<std::string> libraries() const;

  /// Throws if everybody may write to the folder.
  void checkPermissions() const;

  /// Keeps changes out while the result lives. It is empty if one is under way. It first finishes an
  /// installation that was cut short.
  platform::FileDescriptor tryLockForReading() const;

  /// After a crash or a power loss, the next holder of the lock finds all of the files installed, or none.
  void install(const Bundle& source, Leftovers leftovers) const;
  void remove(const std::string& library) const;

  /// Copies each library's files into `target`, which it creates.
  void copyTo(const std::filesystem::path& target) const;

 private:
  platform::FileDescriptor lock(int operation) const;
  /// Needs the exclusive lock.
  void finishInstalling() const;

  std::filesystem::path path_;
};

}  // namespace roost::deployment
