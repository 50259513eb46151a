// Whether bytes are text. Pure functions, for any thread.
#pragma once

#include <string>
#include <string_view>

namespace roost::wire {

/// How many leading bytes are ASCII other than NUL, which every encoding here spells alike.
std::size_t plainPrefix(std::string_view bytes);

/// Refuses overlong forms, surrogates and code points above U+10FFFF. NUL is text.
bool isUtf8(std::string_view bytes);

/// `bytes` with U+FFFD for each byte that is not part of a UTF-8 character.
std::string repairUtf8(std::string_view bytes);

}  // namespace roost::wire
