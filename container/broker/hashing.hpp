// The broker's hash tables, and the hash that stands for a group's name.
#pragma once

#include <xxhash.h>
#include <boost/unordered/unordered_flat_map.hpp>

#include <string>
#include <string_view>

namespace roost::broker {

/// Stored with each grouped message, so it never changes. Never zero, which means no group.
inline std::uint64_t groupKey(std::string_view group) { return XXH3_64bits(group.data(), group.size()) | 1; }

struct TextHash {
  using is_transparent = void;
  using is_avalanching = void;
  std::size_t operator()(std::string_view text) const { return XXH3_64bits(text.data(), text.size()); }
};

template <class Key, class Mapped>
using Table = boost::unordered_flat_map<Key, Mapped>;

template <class Mapped>
using TextTable = boost::unordered_flat_map<std::string, Mapped, TextHash, std::equal_to<>>;

}  // namespace roost::broker
