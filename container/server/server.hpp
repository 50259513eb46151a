// The container: wires the modules together and turns their loop, on the calling thread.
#pragma once

#include <filesystem>

namespace roost::server {

/// Serves `home`, an absolute path, until SIGTERM or SIGINT. Throws if it cannot start. A failure of the store after
/// that ends the process with status 1.
void run(const std::filesystem::path& home);

}  // namespace roost::server
