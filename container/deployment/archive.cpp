#include "deployment/archive.hpp"

#include "platform/clock.hpp"
#include "platform/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace roost::deployment {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view historyFile = "history";
constexpr std::string_view undeployedMark = "undeployed";

fs::path rootOf(const fs::path& home) { return fs::absolute(home) / "data" / "deployments"; }

void createRoot(const fs::path& root) {
  if (fs::create_directories(root.parent_path())) fs::permissions(root.parent_path(), fs::perms::owner_all);
  fs::create_directory(root);
}

bool isIntact(const Bundle& copy, const std::string& id) {
  try {
    return copy.exists() && copy.hash() == id;
  } catch (const std::system_error&) {
    return false;
  }
}

KeptVersion describe(const Bundle& copy, const std::string& id, Timestamp deployed) {
  return {id, deployed, copy.bytes(), fs::exists(copy.descriptorFile())};
}

}  // namespace

Archive::Archive(const fs::path& home) : root_(rootOf(home)) {
  createRoot(root_);
  for (const auto& entry : fs::directory_iterator(root_)) {
    if (!entry.is_directory()) continue;
    const std::string library = entry.path().filename();
    History& history = histories_[library];
    if (!fs::exists(entry.path() / historyFile)) continue;
    std::istringstream words(platform::readFile(entry.path() / historyFile));
    std::int64_t milliseconds = 0;
    for (std::string word; words >> word;) {
      if (word == undeployedMark) {
        history.undeployed = true;
      } else if (words >> milliseconds && isLibraryName(word) && bundle(library, word).exists()) {
        history.versions.push_back(describe(bundle(library, word), word, Timestamp(Duration(milliseconds))));
      }
    }
  }
}

History Archive::history(const std::string& library) const {
  const auto found = histories_.find(library);
  return found == histories_.end() ? History() : found->second;
}

VersionPointer Archive::take(const Bundle& source) {
  const std::string& library = source.library;
  if (const std::string id = source.hash(); isIntact(bundle(library, id), id)) return open(library, id);

  const Bundle staged = bundle(library, "incoming");
  fs::remove_all(staged.folder);
  fs::create_directories(staged.folder);
  source.copyTo(staged.folder);
  Version version = staged.check();
  const Bundle kept = bundle(library, version.id);
  if (!isIntact(kept, version.id)) {
    fs::remove_all(kept.folder);
    fs::rename(staged.folder, kept.folder);
  }
  version.file = kept.libraryFile();
  return lend(std::move(version));
}

VersionPointer Archive::open(const std::string& library, const std::string& id) {
  const Bundle kept = bundle(library, id);
  Version version = kept.check();
  if (version.id != id) throw std::runtime_error("the kept copy in " + kept.folder.string() + " is damaged");
  return lend(std::move(version));
}

void Archive::markGood(const Version& version) {
  History kept = history(version.library);
  if (kept.lastGood() == version.id) return;
  const Bundle copy = bundle(version.library, version.id);
  platform::syncTree(copy.folder);
  platform::syncPath(copy.folder.parent_path());
  if (kept.versions.empty()) {
    for (const fs::path& folder : {root_, root_.parent_path()}) platform::syncPath(folder);
  }
  std::erase_if(kept.versions, [&](const KeptVersion& other) { return other.id == version.id; });
  kept.versions.insert(kept.versions.begin(), describe(copy, version.id, platform::wallTime()));
  kept.versions.resize(std::min(kept.versions.size(), keptVersions));
  kept.undeployed = false;
  save(version.library, std::move(kept));
}

void Archive::markUndeployed(const std::string& library) {
  History kept = history(library);
  if (kept.lastGood().empty()) return;
  kept.undeployed = true;
  save(library, std::move(kept));
}

void Archive::prune(const std::string& library) {
  std::erase_if(lent_, [](const auto& loan) { return loan.second.expired(); });
  const fs::path folder = root_ / library;
  if (!fs::is_directory(folder)) return;
  const History kept = history(library);
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string id = entry.path().filename();
    const bool isKept = std::ranges::contains(kept.versions, id, &KeptVersion::id);
    if (id != historyFile && !isKept && !lent_.contains(entry.path())) fs::remove_all(entry.path());
  }
  if (fs::is_empty(folder)) fs::remove(folder);
}

void Archive::copyTo(const fs::path& otherHome) const {
  const fs::path root = rootOf(otherHome);
  createRoot(root);
  for (const auto& [library, kept] : histories_) {
    for (const KeptVersion& version : kept.versions) {
      fs::create_directories(root / library / version.id);
      bundle(library, version.id).copyTo(root / library / version.id);
    }
    if (!kept.versions.empty()) fs::copy_file(root_ / library / historyFile, root / library / historyFile);
  }
  platform::syncTree(root);
  platform::syncPath(root.parent_path());
}

VersionPointer Archive::lend(Version version) {
  auto lent = std::make_shared<const Version>(std::move(version));
  lent_.emplace(lent->file.parent_path(), lent);
  return lent;
}

void Archive::save(const std::string& library, History history) {
  std::string text = history.undeployed ? fmt::format("{}\n", undeployedMark) : "";
  for (const KeptVersion& version : history.versions) {
    text += fmt::format("{} {}\n", version.id, version.deployed.time_since_epoch().count());
  }
  platform::replaceFile(root_ / library / historyFile, text);
  histories_[library] = std::move(history);
}

}  // namespace roost::deployment
