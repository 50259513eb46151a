// Decides when the files of a library in deploy/ are complete, and takes a private copy of them. It blocks, so it runs
// on the deployment thread.
#pragma once

#include "deployment/archive.hpp"
#include "deployment/change_watch.hpp"
#include "deployment/deploy_folder.hpp"

#include <functional>

namespace roost::deployment {

/// What a library's files have become. With neither a version nor an error, they are gone.
struct Finding {
  std::string library;
  VersionPointer version;
  std::string error;
};

class Scanner {
 public:
  using Report = std::function<void(Finding)>;

  Scanner(const DeployFolder& folder, Archive& archive, Report report);

  /// Call `step` when this is readable, and at `due()`.
  int descriptor() const { return watch_.descriptor(); }
  std::optional<platform::Instant> due() const { return due_; }
  void step();

  /// Skips the settling time and the grace, and calls `looked` once any finding has been reported.
  void lookNow(const std::string& library, std::function<void()> looked);

  /// Takes the library's files again although they have not changed.
  void retake(const std::string& library);

  /// Calls back after the first look at the folder.
  void afterFirstScan(std::function<void()> scanned) { afterFirstScan_ = std::move(scanned); }

 private:
  /// What can be seen of a library without reading its files. The default is that of one that is not there.
  struct Sighting {
    std::string stamp;
    std::size_t files = 0;
    bool operator==(const Sighting&) const = default;
  };

  struct Library {
    Sighting handled;
    Sighting seen;
    platform::Instant seenSince;
    bool isReportedOpen = false;
    std::vector<std::function<void()>> waiting;
  };

  void scan();
  void watchFolders();
  Sighting sight(const std::string& name) const;
  /// Returns whether the library needs no further look.
  bool examine(const std::string& name, Library& library);
  bool waitsForWriter(const std::string& name, Library& library);
  Finding take(const std::string& name);
  void scanBy(platform::Instant time);

  const DeployFolder& folder_;
  Archive& archive_;
  Report report_;
  ChangeWatch watch_;
  std::map<std::string, Library> libraries_;
  std::optional<platform::Instant> due_;
  bool isFirstScan_ = true;
  std::function<void()> afterFirstScan_;
  std::string lastError_;
};

}  // namespace roost::deployment
