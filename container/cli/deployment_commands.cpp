// The commands that change which code runs.
#include "cli/admin_client.hpp"
#include "cli/json_fields.hpp"
#include "cli/terminal.hpp"
#include "deployment/deploy_folder.hpp"

#include <fmt/format.h>

namespace roost::cli {
namespace {

namespace fs = std::filesystem;
using deployment::DeployFolder;

constexpr Option libraryArgument{"LIBRARY", "", "The library's name: billing, for deploy/billing.so", true};
constexpr Option handlerArgument{"HANDLER", "", "The handler's name", true};

/// Also takes "billing.so" and "deploy/billing.so", which is what a shell completes.
std::string libraryOf(const Invocation& invocation) {
  const fs::path given = invocation.text(libraryArgument.name);
  std::string name = given.extension() == ".so" ? given.stem() : given;
  if (!deployment::isLibraryName(name))
    throw std::invalid_argument("\"" + given.string() + "\" is not a library's name");
  return name;
}

/// Empty if no container is running.
std::optional<Json> awaitDeployment(const Invocation& invocation, const std::string& library) {
  try {
    return AdminClient(invocation.home()).post("/api/deployments/await", {{"library", library}});
  } catch (const NotRunning&) {
    return std::nullopt;
  }
}

int reportOutcome(const Invocation& invocation, const std::string& library, const Json& outcome) {
  if (invocation.has(jsonOption.name)) printJson(outcome);
  const std::string version = textAt(outcome, "version");
  if (textAt(outcome, "state") == "undeployed") throw std::runtime_error(library + " has left deploy/ again");
  if (textAt(outcome, "state") == "failed") {
    throw std::runtime_error(fmt::format("{} failed to deploy: {}{}", library, textAt(outcome, "error"),
                                         version.empty() ? "" : "\nVersion " + version + " keeps serving."));
  }
  if (!invocation.has(jsonOption.name)) fmt::print("{} is running version {}\n", printable(library), version);
  return 0;
}

int deploy(const Invocation& invocation) {
  const fs::path file = invocation.text("FILE");
  const deployment::Bundle source{file.parent_path(), file.stem()};
  if (file.extension() != ".so" || !deployment::isLibraryName(source.library)) {
    throw std::invalid_argument(file.string() + " is not named like a library: NAME.so");
  }
  const DeployFolder folder(invocation.home());
  folder.install(source, DeployFolder::Leftovers::Keep);
  if (const auto outcome = awaitDeployment(invocation, source.library)) {
    return reportOutcome(invocation, source.library, *outcome);
  }
  const deployment::Version version = folder.bundle(source.library).check();
  if (invocation.has(jsonOption.name)) {
    printJson({{"library", source.library}, {"state", "installed"}, {"version", version.id}});
  } else {
    fmt::print("{} is installed; no container is running, so it deploys at the next start\n",
               printable(source.library));
  }
  return 0;
}

int undeploy(const Invocation& invocation) {
  const std::string library = libraryOf(invocation);
  const DeployFolder folder(invocation.home());
  if (!folder.bundle(library).exists()) {
    throw std::runtime_error(fmt::format("there is no {}", folder.bundle(library).libraryFile().string()));
  }
  folder.remove(library);
  awaitDeployment(invocation, library);
  fmt::print("{} is undeployed; its messages, subscriptions and state are kept\n", printable(library));
  return 0;
}

int history(const Invocation& invocation) {
  const Json answer =
      AdminClient(invocation.home()).get("/api/deployments/history?library=" + urlEncoded(libraryOf(invocation)));
  if (invocation.has(jsonOption.name)) return printJson(answer);
  Table table({"VERSION", "DEPLOYED", ""});
  for (const Json& version : listAt(answer, "versions")) {
    table.add({textAt(version, "version"), timeAt(version, "time"), flagAt(version, "current") ? "current" : ""});
  }
  fmt::print("{}", table.empty() ? "No version has served yet.\n" : table.toString());
  return 0;
}

int rollback(const Invocation& invocation) {
  const std::string library = libraryOf(invocation);
  boost::json::object request{{"library", library}};
  if (invocation.has("--to")) request["version"] = invocation.text("--to");
  return reportOutcome(invocation, library, AdminClient(invocation.home()).post("/api/deployments/rollback", request));
}

int changeHandler(const Invocation& invocation, const std::string& action, std::string_view outcome) {
  const std::string handler = invocation.text(handlerArgument.name);
  AdminClient(invocation.home()).post("/api/handlers/" + action, {{"handler", handler}});
  fmt::print("{} is {}\n", printable(handler), outcome);
  return 0;
}

int forget(const Invocation& invocation) {
  confirm(invocation, fmt::format("Delete the subscription, state and timers of {}?", invocation.text("HANDLER")));
  return changeHandler(invocation, "forget", "forgotten");
}

}  // namespace

Commands deploymentCommands() {
  return {
      {"deploy",
       "Install a library with its .toml and .libs/, and wait until it runs",
       {{"FILE", "", "The library. A deployed descriptor or .libs/ stays if none stands beside it", true}, jsonOption},
       {"roost deploy build/billing.so"},
       deploy},
      {"undeploy",
       "Remove a library from deploy/; its messages, state and kept versions stay",
       {libraryArgument, {yesOption.name, "", "Accepted for scripts; nothing is asked"}},
       {"roost undeploy billing"},
       undeploy},
      {"history",
       "List the kept versions of a library",
       {libraryArgument, jsonOption},
       {"roost history billing"},
       history},
      {"rollback",
       "Return a library, its descriptor and its .libs/ to the previous version",
       {libraryArgument, {"--to", "VERSION", "A version from `roost history`, or the start of one"}, jsonOption},
       {"roost rollback billing", "roost rollback billing --to 3fa9"},
       rollback},
      {"pause",
       "Stop delivery to a handler, also across restarts",
       {handlerArgument},
       {"roost pause billing"},
       [](const Invocation& invocation) { return changeHandler(invocation, "pause", "paused"); }},
      {"resume",
       "Start delivery to a paused handler",
       {handlerArgument},
       {"roost resume billing"},
       [](const Invocation& invocation) { return changeHandler(invocation, "resume", "resumed"); }},
      {"forget",
       "Delete the subscription, state and timers of a handler that is no longer deployed",
       {handlerArgument, yesOption},
       {"roost forget old-billing"},
       forget},
  };
}

}  // namespace roost::cli
