// The commands that make, check and copy a home.
#include "cli/admin_client.hpp"
#include "cli/home_check.hpp"
#include "cli/json_fields.hpp"
#include "cli/terminal.hpp"
#include "config/units.hpp"
#include "platform/files.hpp"

#include <fmt/core.h>

namespace roost::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view starterConfiguration =
    R"(# Every key is optional. `roost check` validates this file, and SIGHUP reloads it.

[listen]                          # with no listener, the only way in is the Unix socket
# openwire = "127.0.0.1:61616"    # Java (ActiveMQ's JMS client) and C++ clients
# stomp = "127.0.0.1:61613"
# http = "127.0.0.1:8161"         # console, admin API and metrics
# anonymous = true                # messaging without a login, on loopback only; otherwise see `roost user add`

[limits]
# memory = "256MiB"               # message bodies held in memory; the rest is read back from disk
# message_size = "64MiB"
# disk = "10GiB"                  # by default, what the file system has less a reserve
# drain_timeout = "30s"           # for a stop or redeploy
)";

int init(const Invocation& invocation) {
  const fs::path home = invocation.has("DIR") ? fs::absolute(invocation.text("DIR")) : invocation.home();
  const bool isNew = fs::create_directories(home / "deploy");
  if (isNew) fs::permissions(home / "deploy", fs::perms::others_write, fs::perm_options::remove);
  if (fs::create_directory(home / "data")) fs::permissions(home / "data", fs::perms::owner_all);
  if (!fs::exists(fs::symlink_status(home / "roost.toml"))) {
    platform::replaceFile(home / "roost.toml", starterConfiguration, 0644);
  }
  fmt::print("{} is {} Roost home. There, start the container with `roost run`, and copy libraries into deploy/.\n",
             printable(home.string()), isNew ? "now a" : "already a");
  return 0;
}

int check(const Invocation& invocation) {
  const HomeCheck found = checkHome(invocation.home());
  if (invocation.has(jsonOption.name)) {
    const auto list = [](const std::vector<std::string>& lines) {
      boost::json::array texts;
      for (const std::string& line : lines) texts.emplace_back(printableLines(line));
      return texts;
    };
    printJson({{"faults", list(found.faults)},
               {"warnings", list(found.warnings)},
               {"libraries", found.libraries},
               {"handlers", found.handlers}});
    return found.faults.empty() ? 0 : 1;
  }
  for (const std::string& warning : found.warnings) fmt::print(stderr, "warning: {}\n", printable(warning));
  for (const std::string& fault : found.faults) fmt::print(stderr, "{}\n", printableLines(fault));
  if (!found.faults.empty()) throw std::runtime_error("found " + counted(found.faults.size(), "fault"));
  fmt::print("No faults in the configuration and {} {} with {}\n", found.libraries,
             found.libraries == 1 ? "library" : "libraries", counted(found.handlers, "handler"));
  return 0;
}

int backup(const Invocation& invocation) {
  const std::string folder = fs::absolute(invocation.text("DIR"));
  const Json answer = AdminClient(invocation.home()).post("/api/backup", {{"folder", folder}});
  fmt::print("Copied the home to {}, with a journal of {}. Secret files and TLS keys are not in it.\n",
             printable(folder), config::formatSize(numberAt(answer, "bytes")));
  return 0;
}

}  // namespace

Commands homeCommands() {
  return {{"init",
           "Make a home: deploy/, data/ and a roost.toml to start from",
           {{"DIR", "", "Where (default: the home); what is there already stays"}},
           {"roost init my-home"},
           init},
          {"check",
           "Validate the configuration, descriptors and libraries without starting anything",
           {jsonOption},
           {"roost check --home /var/lib/roost"},
           check},
          {"backup",
           "Have the running container write a consistent copy that opens as a home",
           {{"DIR", "", "An absent or empty folder that the container's user can write", true}},
           {"roost backup /var/backups/roost/$(date +%F)"},
           backup}};
}

}  // namespace roost::cli
