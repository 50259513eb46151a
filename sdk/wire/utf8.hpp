// Whether bytes are text. Pure functions, for any thread.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace roost::wire {

/// How many leading bytes are ASCII other than NUL, which every encoding here spells alike.
inline std::size_t plainPrefix(std::string_view bytes) {
  constexpr std::size_t step = 16;
  const auto isPlain = [&](std::size_t from) __attribute__((always_inline)) {
    constexpr std::uint64_t ones = 0x0101010101010101;
    std::array<std::uint64_t, 2> words;
    std::memcpy(words.data(), bytes.data() + from, step);
    // Subtracting one sets the top bit of a NUL.
    return ((words[0] | (words[0] - ones) | words[1] | (words[1] - ones)) & (ones << 7)) == 0;
  };
  std::size_t size = 0;
  while (size + step <= bytes.size() && isPlain(size)) size += step;
  if (size != 0 && size + step > bytes.size() && isPlain(bytes.size() - step)) return bytes.size();
  while (size < bytes.size() && static_cast<signed char>(bytes[size]) > 0) ++size;
  return size;
}

/// Refuses overlong forms, surrogates and code points above U+10FFFF. NUL is text.
bool isUtf8(std::string_view bytes);

/// `bytes` with U+FFFD for each byte that is not part of a UTF-8 character.
std::string repairUtf8(std::string_view bytes);

}  // namespace roost::wire
