// A TOML file as a plain tree that remembers its lines. For any thread.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace roost::config {

inline constexpr std::size_t maxDocumentBytes = 1 << 20;

struct Member;

struct Node {
  using Array = std::vector<Node>;
  using Table = std::vector<Member>;  // in the file's order

  std::variant<Table, Array, bool, std::int64_t, double, std::string> value;  // dates and times are strings
  std::uint32_t line = 1;

  template <class T>
  const T* as() const {
    return std::get_if<T>(&value);
  }
};

struct Member {
  std::string key;
  Node value;
};

/// `name` is what errors call the file. Throws Error.
Node parseDocument(std::string_view text, const std::string& name);

}  // namespace roost::config
