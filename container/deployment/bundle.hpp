// The files of one library in one folder: NAME.so and, where they exist, NAME.toml and NAME.libs/. Its functions block
// and throw std::runtime_error. For any thread.
#pragma once

#include "deployment/version.hpp"

namespace roost::deployment {

/// Whether NAME.so would be a visible file directly in a folder.
bool isLibraryName(std::string_view name);

struct Bundle {
  std::filesystem::path folder;
  std::string library;

  std::filesystem::path libraryFile() const { return folder / (library + ".so"); }
  std::filesystem::path descriptorFile() const { return folder / (library + ".toml"); }
  std::filesystem::path dependencyFolder() const { return folder / (library + ".libs"); }

  /// Whether the library is there, if only as a broken link.
  bool exists() const;

  /// The library, the descriptor, then all in .libs/ in order of name, each folder before its contents.
  std::vector<std::filesystem::path> entries() const;

  /// Changes when any file does. It reads no contents.
  std::string stamp() const;

  /// The id of the version that these files make.
  std::string hash() const;

  std::uint64_t bytes() const;

  /// Into an existing folder, whose permissions the copied folders take. Its group can read the copies.
  void copyTo(const std::filesystem::path& target) const;

  /// Throws config::Error with every fault, naming the files as if they stood in deploy/.
  Version check() const;
};

}  // namespace roost::deployment
