// The first step of a backup or a repair. For any thread.
#pragma once

#include <filesystem>

namespace roost::admin {

/// Makes `folder`, which must be missing or empty, a home with this one's configuration and users, and a closed data/.
void beginHomeCopy(const std::filesystem::path& home, const std::filesystem::path& folder);

}  // namespace roost::admin
