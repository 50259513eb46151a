// The pattern of a LIKE. Immutable, so usable from any thread.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace roost::selector {

/// The number of characters in UTF-8 text.
std::size_t characterCount(std::string_view text);

class LikePattern {
 public:
  /// Both are UTF-8; `escape` is one character or empty.
  LikePattern(std::string_view pattern, std::string_view escape);

  /// Never backtracks: the leftmost match of each run leaves the most room for the runs after it.
  bool matches(std::string_view text) const;

 private:
  std::vector<std::string> runs_;  // what stands before, between and after the % signs
};

}  // namespace roost::selector
