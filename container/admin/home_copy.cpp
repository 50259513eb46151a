#include "admin/home_copy.hpp"

#include "admin/call.hpp"
#include "platform/files.hpp"

#include <fmt/core.h>

namespace roost::admin {

namespace fs = std::filesystem;

void beginHomeCopy(const fs::path& home, const fs::path& folder) {
  if (!folder.is_absolute()) throw ApiError(400, "the copy's folder must be an absolute path");
  for (const char* part : {"data", "deploy"}) {
    const fs::path inside = fs::weakly_canonical(folder).lexically_relative(fs::canonical(home / part));
    if (*inside.begin() != "..") throw ApiError(400, fmt::format("a copy of the home cannot go inside {}/", part));
  }
  if (fs::exists(folder) && !fs::is_empty(folder)) throw ApiError(409, folder.string() + " is not empty");
  fs::create_directories(folder / "data");
  fs::permissions(folder / "data", fs::perms::owner_all);
  for (const fs::path& file : {fs::path("roost.toml"), Users::fileOf("")}) {
    if (fs::exists(home / file)) platform::replaceFile(folder / file, platform::readFile(home / file), 0600);
  }
  platform::syncPath(folder);
  platform::syncPath(folder / "..");
}

}  // namespace roost::admin
