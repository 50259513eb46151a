// A value that the configuration only points to, so that it is never logged, shown or copied. For any thread.
#pragma once

#include <filesystem>
#include <string>

namespace roost::config {

struct Secret {
  enum class Source { Literal, File, Environment };
  Source source = Source::Literal;
  std::string reference;  // the value itself, a path, or a variable's name

  /// A relative path starts at `home`. A file's BOM and final line ending are dropped. Throws std::runtime_error.
  std::string read(const std::filesystem::path& home) const;

  bool operator==(const Secret&) const = default;
};

}  // namespace roost::config
