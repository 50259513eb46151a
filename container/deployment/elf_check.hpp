// Decides, without loading it, whether a file can be a plugin on this machine. For any thread.
#pragma once

#include <filesystem>
#include <string>

namespace roost::deployment {

struct LibraryFacts {
  bool exportsEntry = false;
  std::string preload;  // the sanitizer runtime that must be loaded first, or empty
};

/// Throws std::runtime_error with a plain reason, which calls the file `name`.
LibraryFacts checkPlugin(const std::filesystem::path& file, const std::string& name);

/// The same for a file in .libs/, which passes if it is whole, or is no shared library at all.
LibraryFacts checkDependency(const std::filesystem::path& file, const std::string& name);

}  // namespace roost::deployment
