// Java's modified UTF-8, which spells NUL in two bytes and a character above U+FFFF as two surrogates.
// Pure functions, for any thread. Each returns its argument where the two encodings agree, or else fills `spare`.
#pragma once

#include <string>
#include <string_view>

namespace roost::openwire {

/// Accepts ordinary UTF-8 too, as C++ clients send it. Half a surrogate pair becomes U+FFFD; anything else that is
/// not text throws FormatError.
std::string_view fromModifiedUtf8(std::string_view encoded, std::string& spare);

/// A byte that is not text becomes U+FFFD, since Java would drop the connection over it.
std::string_view toModifiedUtf8(std::string_view text, std::string& spare);

}  // namespace roost::openwire
