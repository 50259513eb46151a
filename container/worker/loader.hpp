// Loads a plugin for the rest of the process's life.
#pragma once

#include "host/declaration.hpp"

namespace roost::worker {

/// Throws std::runtime_error with a reason that starts with the file's name.
std::vector<host::Declaration> loadPlugin(const std::string& file);

}  // namespace roost::worker
