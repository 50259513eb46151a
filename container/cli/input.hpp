// A file or standard input, read whole or as lines the way editors save them. For the main thread.
#pragma once

#include "platform/file_descriptor.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace roost::cli {

class Input {
 public:
  /// "-" is standard input.
  explicit Input(const std::string& path);

  /// The next line that is not blank, without a BOM or line end; valid until the next call. Throws when it is not
  /// UTF-8 or is too long.
  std::optional<std::string_view> nextLine();
  std::string_view whole();

  /// "orders.txt:12", for the last line returned.
  std::string place() const { return name_ + ":" + std::to_string(lineNumber_); }

  /// A pipe or a terminal can be read only once.
  bool canRewind() const { return start_ >= 0; }
  void rewind();

 private:
  std::optional<std::string_view> nextRawLine();
  bool fill();

  std::string name_;
  platform::FileDescriptor file_;
  off_t start_ = -1;
  std::string buffer_;
  std::size_t taken_ = 0;
  std::uint64_t lineNumber_ = 0;
  bool ended_ = false;
};

}  // namespace roost::cli
