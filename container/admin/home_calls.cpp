// What changes the home's files: deployments, backups and users. All of it is for the Unix socket only.
#include "admin/call.hpp"
#include "admin/home_copy.hpp"
#include "admin/snapshot.hpp"
#include "deployment/deployer.hpp"
#include "runtime/runtime.hpp"
#include "store/store.hpp"

#include <fmt/core.h>

namespace roost::admin {
namespace {

namespace fs = std::filesystem;

std::string libraryOf(const Call& call) {
  std::string library = call.parameters.required("library");
  if (library.starts_with('.') || library.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
    throw ApiError(400, "a library is named as its file in deploy/, less the \".so\"");
  }
  return library;
}

void awaitDeployment(Services& services, const CallPointer& call) {
  const auto settled = std::make_shared<bool>();
  const std::shared_ptr registration =
      services.runtime.awaitDeployment(libraryOf(*call), [call, settled](const runtime::DeploymentStatus& status) {
        *settled = true;
        call->answer(describeDeployment(status));
      });
  services.jobs.add(call, [settled, registration] { return *settled ? Jobs::Step::Done : Jobs::Step::Waiting; });
}

void history(Services& services, const CallPointer& call) {
  const std::string library = libraryOf(*call);
  const auto versions = services.runtime.deployer().history(library);
  if (versions.empty()) throw ApiError(404, fmt::format("no version of \"{}\" is kept", library));
  const auto deployments = services.runtime.status().deployments;
  const auto serving = std::ranges::find(deployments, library, &runtime::DeploymentStatus::library);
  const auto describe = [&](const deployment::KeptVersion& version) {
    return Json::object({{"version", version.id},
                         {"time", version.deployed},
                         {"bytes", version.bytes},
                         {"descriptor", version.hasDescriptor},
                         {"current", serving != deployments.end() && serving->version == version.id}});
  };
  call->answer(Json::object({{"versions", Json::array(versions, describe)}}));
}

void rollback(Services& services, const CallPointer& call) {
  services.runtime.deployer().rollback(libraryOf(*call), call->parameters.text("version"),
                                       [&services, call](const deployment::Deployer::Rollback& result) {
                                         if (!result.error.empty()) return call->respond(failure(409, result.error));
                                         awaitDeployment(services, call);
                                       });
}

void backup(Services& services, const CallPointer& call) {
  const fs::path folder = call->parameters.required("folder");
  try {
    beginHomeCopy(services.home, folder);
  } catch (const std::system_error& error) {
    throw ApiError(409, fmt::format("the container cannot write its backup: {}", error.what()));
  }
  const auto fail = [call, folder](const std::string& error) {
    call->respond(failure(409, fmt::format("{}; what is in {} is incomplete", error, folder.string())));
  };
  services.runtime.deployer().backup(folder, [&services, call, folder, fail](const std::string& error) {
    if (!error.empty()) return fail(error);
    services.store.backup(folder / "data" / "journal", [call, fail](const store::Store::BackupResult& result) {
      if (!result.error.empty()) return fail(result.error);
      call->answer(Json::object({{"bytes", result.bytes}}));
    });
  });
}

void listUsers(Services& services, const CallPointer& call) { call->answer(services.users.list()); }

void changeUser(Services& services, const CallPointer& call) {
  const std::string_view verb = call->route.path.substr(call->route.path.rfind('/') + 1);
  services.users.change(verb, call->parameters);
  const std::string name = call->parameters.text("name");
  services.sessions.revokeUser(name);
  services.disconnect(name);
  call->answer();
}

}  // namespace

Routes homeRoutes() {
  using enum Access;
  return {{"POST", "/api/deployments/await", Local, {"library"}, awaitDeployment},
          {"GET", "/api/deployments/history", Local, {"library"}, history},
          {"POST", "/api/deployments/rollback", Local, {"library", "version"}, rollback},
          {"POST", "/api/backup", Local, {"folder"}, backup},
          {"GET", "/api/users", Local, {}, listUsers},
          {"POST",
           "/api/users/add",
           Local,
           {"name", "password_hash", "all", "monitor", "send", "receive", "admin"},
           changeUser},
          {"POST", "/api/users/grant", Local, {"name", "all", "monitor", "send", "receive", "admin"}, changeUser},
          {"POST", "/api/users/passwd", Local, {"name", "password_hash"}, changeUser},
          {"POST", "/api/users/remove", Local, {"name"}, changeUser}};
}

}  // namespace roost::admin
