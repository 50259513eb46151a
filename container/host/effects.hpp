// What a call did, as one run of bytes: written once by the host, copied as it is, and read where it is committed.
// Pure functions, for any thread. SqlHandler keeps these bytes in users' databases, so the layout may only grow.
#pragma once

#include <roost/value.hpp>

#include <string_view>
#include <vector>

namespace roost::host {

/// Stored as the kind in a byte, the two sizes as uint32, then key and data.
struct Effect {
  /// The first five are those of broker::GroupChange.
  enum class Kind : std::uint8_t { Set, Erase, Clear, Schedule, Cancel, Send };
  static constexpr std::size_t headerSize = 9;

  Kind kind = Kind::Set;
  std::string_view key;
  std::string_view data;  // an encoded Value for Set; a stamped envelope for Schedule and Send

  /// Removes one effect from the front of `input`. Throws FormatError; does not look inside `data`.
  static Effect decode(std::string_view& input) {
    const auto kind = detail::take<Kind>(input);
    if (kind > Kind::Send) throw FormatError("an effect is of an unknown kind");
    const auto keySize = detail::take<std::uint32_t>(input);
    const auto dataSize = detail::take<std::uint32_t>(input);
    const std::string_view key = detail::take(input, keySize);
    return {kind, key, detail::take(input, dataSize)};
  }
};

/// Replaces the contents of `sends` and `changes` with views into `effects`, ready for a broker::Transaction.
/// `Change` is broker::GroupChange or has its shape. Throws FormatError.
template <class Change>
void splitEffects(std::string_view effects, std::vector<std::string_view>& sends, std::vector<Change>& changes) {
  static_assert(int(Change::Kind::Set) == int(Effect::Kind::Set) &&
                int(Change::Kind::Cancel) == int(Effect::Kind::Cancel));
  sends.clear();
  changes.clear();
  while (!effects.empty()) {
    const Effect effect = Effect::decode(effects);
    if (effect.kind == Effect::Kind::Send) {
      sends.push_back(effect.data);
    } else {
      changes.push_back({static_cast<typename Change::Kind>(effect.kind), effect.key, effect.data});
    }
  }
}

}  // namespace roost::host
