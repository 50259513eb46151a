// roost repair: makes a new home from one whose journal is damaged.
#include "admin/home_copy.hpp"
#include "cli/json_fields.hpp"
#include "cli/terminal.hpp"
#include "config/units.hpp"
#include "platform/files.hpp"
#include "server/home_lock.hpp"
#include "store/repair.hpp"

#include <fmt/core.h>

#include <future>

namespace roost::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t mostFindingsShown = 20;

// deploy/ comes last: without it the folder does not start, so an unfinished repair cannot pass for a home.
store::RepairReport salvageHome(const fs::path& home, const fs::path& folder) {
  const fs::path journal = fs::path("data") / "journal";
  admin::beginHomeCopy(home, folder);
  store::RepairReport report =
      store::repair(*platform::openDiskReadOnly(home / journal), *platform::openDisk(folder / journal));
  for (const fs::path& part : {fs::path("data") / "deployments", fs::path("deploy")}) {
    if (!fs::exists(home / part)) continue;
    fs::copy(fs::canonical(home / part), folder / part, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  platform::syncTree(folder);
  return report;
}

void printReport(const store::RepairReport& report, const fs::path& home, const fs::path& folder) {
  if (report.findings.empty()) fmt::print("Found no damage.\n");
  for (std::size_t index = 0; index < std::min(report.findings.size(), mostFindingsShown); ++index) {
    fmt::print("Damaged: {}\n", printable(report.findings[index]));
  }
  if (report.findings.size() > mostFindingsShown) {
    fmt::print("and {} more, which --json lists\n", grouped(report.findings.size() - mostFindingsShown));
  }
  if (report.lostMessages > 0) fmt::print("Lost: {} with no readable body.\n", counted(report.lostMessages, "message"));
  if (report.unreadableBytes > 0) {
    fmt::print(
        "Lost: the transactions in {} of the journal. Their sends and state changes are gone, and the messages "
        "that they consumed may be delivered again.\n",
        config::formatSize(report.unreadableBytes));
  }
  if (report.strayMessages > 0) {
    fmt::print("Moved {} whose queue is unknown to the queue lost+found.\n", counted(report.strayMessages, "message"));
  }
  fmt::print("Salvaged {} into the new home {}; {} is unchanged.\n", counted(report.keptMessages, "message"),
             printable(folder.string()), printable(home.string()));
  fmt::print("Run it there, or put its data/journal in the place of the damaged one.\n");
}

int repair(const Invocation& invocation) {
  const fs::path home = invocation.home();
  const fs::path folder = fs::absolute(invocation.text("DIR"));
  if (!fs::is_directory(home / "data" / "journal")) {
    throw std::runtime_error(home.string() + " has no data/journal to repair; name the home with --home");
  }
  const platform::FileDescriptor lock = server::lockHome(home);

  auto salvaging = std::async(std::launch::async, salvageHome, home, folder);
  for (Progress progress("salvaging");
       salvaging.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready;) {
    progress.tick();
  }
  const store::RepairReport report = salvaging.get();
  if (invocation.has(jsonOption.name)) {
    printJson(Json{{"findings", boost::json::array(report.findings.begin(), report.findings.end())},
                   {"unreadable_bytes", report.unreadableBytes},
                   {"kept_messages", report.keptMessages},
                   {"lost_messages", report.lostMessages},
                   {"stray_messages", report.strayMessages}});
  } else {
    printReport(report, home, folder);
  }
  return 0;
}

}  // namespace

Commands repairCommands() {
  return {{"repair",
           "Salvage a damaged journal into a new home, and report what is lost",
           {{"DIR", "", "A new or empty folder; the original is only read", true}, jsonOption},
           {"roost repair --home /var/lib/roost /var/lib/roost-repaired"},
           repair}};
}

}  // namespace roost::cli
