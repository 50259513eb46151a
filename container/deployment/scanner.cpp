#include "deployment/scanner.hpp"

#include "platform/log.hpp"

namespace roost::deployment {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto scanDelay = 10ms;      // gathers the events of one copy
constexpr auto settlingTime = 100ms;  // covers the gaps between the files of one `cp`
constexpr auto grace = 2s;            // linkers and editors remove a file before they write it anew
constexpr auto writerPatience = 10s;  // for a file that is open for writing and does not change

}  // namespace

Scanner::Scanner(const DeployFolder& folder, Archive& archive, Report report)
    : folder_(folder), archive_(archive), report_(std::move(report)), due_(platform::steadyTime()) {
  // One that has left deploy/ while the container was stopped is undeployed after the usual grace.
  for (const auto& [name, history] : archive_.histories()) {
    if (!history.lastGood().empty()) libraries_[name] = {.handled = {.files = 1}, .seenSince = *due_};
  }
}

void Scanner::step() {
  if (watch_.drain()) scanBy(platform::steadyTime() + scanDelay);
  if (!due_ || platform::steadyTime() < *due_) return;
  due_.reset();
  try {
    scan();
    lastError_.clear();
  } catch (const std::exception& error) {
    if (std::exchange(lastError_, error.what()) != error.what()) log::error("{}", lastError_);
    scanBy(platform::steadyTime() + grace);
  }
}

void Scanner::lookNow(const std::string& library, std::function<void()> looked) {
  libraries_[library].waiting.push_back(std::move(looked));
  scanBy(platform::steadyTime());
}

void Scanner::retake(const std::string& library) {
  if (const auto found = libraries_.find(library); found != libraries_.end()) found->second.handled.stamp = "stale";
  scanBy(platform::steadyTime());
}

void Scanner::scan() {
  platform::FileDescriptor lock;
  if (fs::is_directory(folder_.path())) {
    lock = folder_.tryLockForReading();
    if (!lock) return scanBy(platform::steadyTime() + scanDelay);
    for (const std::string& name : folder_.libraries()) libraries_.try_emplace(name);
  }
  watchFolders();
  for (auto entry = libraries_.begin(); entry != libraries_.end();) {
    Library& library = entry->second;
    const bool isSettled = examine(entry->first, library);
    if (isSettled) {
      for (const auto& looked : std::exchange(library.waiting, {})) looked();
    }
    entry = isSettled && library.handled == Sighting() && library.seen == Sighting() ? libraries_.erase(entry)
                                                                                     : std::next(entry);
  }
  if (std::exchange(isFirstScan_, false) && afterFirstScan_) afterFirstScan_();
}

void Scanner::watchFolders() {
  std::set<fs::path> folders{folder_.path()};
  for (const auto& [name, library] : libraries_) {
    try {
      for (const fs::path& entry : folder_.bundle(name).entries()) {
        if (fs::is_directory(entry)) folders.insert(entry);
        if (!fs::is_symlink(entry)) continue;
        folders.insert(fs::weakly_canonical(entry.parent_path() / fs::read_symlink(entry)).parent_path());
      }
    } catch (const std::runtime_error&) {
      continue;  // taking the library meets the same error, and reports it
    }
  }
  const bool hasNew = watch_.watch(folders, folder_.path().parent_path(), folder_.path().filename());
  if (hasNew) scanBy(platform::steadyTime() + settlingTime);
}

Scanner::Sighting Scanner::sight(const std::string& name) const {
  const Bundle bundle = folder_.bundle(name);
  try {
    if (!bundle.exists()) return {};
    std::size_t files = 0;
    for (const fs::path& entry : bundle.entries()) files += fs::exists(entry) ? 1 : 0;
    return {bundle.stamp(), files};
  } catch (const std::runtime_error& error) {
    return {error.what()};
  }
}

bool Scanner::examine(const std::string& name, Library& library) {
  const platform::Instant now = platform::steadyTime();
  if (Sighting sighting = sight(name); sighting != library.seen) {
    library.seen = std::move(sighting);
    library.seenSince = now;
    library.isReportedOpen = false;
  }
  if (library.seen == library.handled) return true;

  const bool isGone = library.seen == Sighting();
  const bool isUrgent = !library.waiting.empty() || (isFirstScan_ && !isGone);
  const platform::Instant ready =
      library.seenSince + (library.seen.files < library.handled.files ? grace : settlingTime);
  if (!isUrgent && now < ready) {
    scanBy(ready);
    return false;
  }
  if (!isGone && waitsForWriter(name, library)) return library.isReportedOpen;

  Finding finding = take(name);
  const bool hasHeldStill = sight(name) == library.seen;
  if (hasHeldStill) {
    library.handled = library.seen;
  } else {
    scanBy(now + scanDelay);
    if (!isFirstScan_) return false;
    finding = {.library = name, .error = fmt::format("deploy/{}.so is being changed", name)};
  }
  report_(std::move(finding));
  return hasHeldStill;
}

// At the start there is no waiting in silence: the failure is what brings the last good version up.
bool Scanner::waitsForWriter(const std::string& name, Library& library) {
  const platform::Instant now = platform::steadyTime();
  const bool isOverdue = now >= library.seenSince + writerPatience;
  if (library.seen.files == 0) return false;
  for (const fs::path& file : folder_.bundle(name).entries()) {
    const ChangeWatch::Writer writer = watch_.writerOf(file);
    if (writer == ChangeWatch::Writer::None || (writer == ChangeWatch::Writer::Likely && isOverdue)) continue;
    if ((isOverdue || isFirstScan_) && !std::exchange(library.isReportedOpen, true)) {
      const fs::path shown = file.lexically_relative(folder_.path().parent_path());
      report_({.library = name, .error = shown.string() + " is still open for writing; it deploys once it is closed"});
      library.handled.stamp = "stale";
    }
    if (!library.isReportedOpen) scanBy(now + settlingTime);
    return true;
  }
  return false;
}

Finding Scanner::take(const std::string& name) {
  Finding finding{.library = name};
  try {
    const Bundle source = folder_.bundle(name);
    if (source.exists()) {
      folder_.checkPermissions();
      finding.version = archive_.take(source);
    }
  } catch (const std::exception& error) {
    finding.error = error.what();
  }
  return finding;
}

void Scanner::scanBy(platform::Instant time) { due_ = std::min(due_.value_or(time), time); }

}  // namespace roost::deployment
