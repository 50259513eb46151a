// Marks a home as in use, so that one process at a time changes its data/. For any thread.
#pragma once

#include "platform/file_descriptor.hpp"

#include <filesystem>

namespace roost::server {

/// Makes data/ if it is missing, and closes it to other users. The lock lasts until the descriptor is closed or the
/// process ends. Throws if it is held.
[[nodiscard]] platform::FileDescriptor lockHome(const std::filesystem::path& home);

}  // namespace roost::server
