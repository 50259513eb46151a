// HOME/data/deployments: the private copies that workers load, and each library's history of good versions. Its
// functions block and throw std::runtime_error. For one thread at a time.
//
// NAME/ID/ holds the files of one version. NAME/history has a line "ID MILLISECONDS" for each kept version, newest
// first, after a line "undeployed" if the library has left deploy/. A version is synced before the history names it.
#pragma once

#include "deployment/bundle.hpp"

#include <map>

namespace roost::deployment {

class Archive {
 public:
  static constexpr std::size_t keptVersions = 10;

  explicit Archive(const std::filesystem::path& home);

  const std::map<std::string, History>& histories() const { return histories_; }
  History history(const std::string& library) const;
  Bundle bundle(const std::string& library, const std::string& id) const { return {root_ / library / id, library}; }

  /// Makes a private copy, unless there is one, and checks it.
  VersionPointer take(const Bundle& source);

  /// Checks a kept version again.
  VersionPointer open(const std::string& library, const std::string& id);

  void markGood(const Version& version);
  void markUndeployed(const std::string& library);

  /// Deletes the library's copies that are neither in its history nor held by anyone.
  void prune(const std::string& library);

  /// Copies the kept versions into another home.
  void copyTo(const std::filesystem::path& otherHome) const;

 private:
  VersionPointer lend(Version version);
  void save(const std::string& library, History history);

  std::filesystem::path root_;
  std::map<std::string, History> histories_;
  std::multimap<std::filesystem::path, std::weak_ptr<const Version>> lent_;  // by the version's folder
};

}  // namespace roost::deployment
