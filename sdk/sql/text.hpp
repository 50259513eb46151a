// Bytes as text that any database and connection string takes. Pure functions.
#pragma once

#include <roost/value.hpp>

namespace roost::sql {

inline void appendHex(std::string_view bytes, std::string& output) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  output.reserve(output.size() + 2 * bytes.size());
  for (const unsigned char byte : bytes) {
    output += digits[byte >> 4];
    output += digits[byte & 15];
  }
}

inline std::string fromHex(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const std::string_view pair = detail::take(text, 2);
    unsigned char byte = 0;
    if (std::from_chars(pair.data(), pair.data() + 2, byte, 16).ptr != pair.data() + 2) {
      throw FormatError("a row of roost_calls is damaged");
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

/// Percent-encodes all but letters, digits and - . _ : /
inline void appendEscaped(std::string_view bytes, std::string& output) {
  for (const char byte : bytes) {
    const char lower = static_cast<char>(byte | ' ');
    if ((lower >= 'a' && lower <= 'z') || (byte >= '-' && byte <= ':') || byte == '_') {
      output += byte;
    } else {
      appendHex({&byte, 1}, output += '%');
    }
  }
}

}  // namespace roost::sql
