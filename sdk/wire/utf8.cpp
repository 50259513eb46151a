#include "wire/utf8.hpp"

#include <boost/locale/utf.hpp>

#include <cstdint>
#include <cstring>

namespace roost::wire {
namespace {

std::size_t validPrefix(std::string_view bytes) {
  const char* const end = bytes.data() + bytes.size();
  for (const char* at = bytes.data() + plainPrefix(bytes); at != end;) {
    const char* const start = at;
    if (static_cast<signed char>(*at) > 0) {
      at += plainPrefix({at, end});
    } else if (!boost::locale::utf::is_valid_codepoint(boost::locale::utf::utf_traits<char>::decode(at, end))) {
      return std::size_t(start - bytes.data());
    }
  }
  return bytes.size();
}

}  // namespace

std::size_t plainPrefix(std::string_view bytes) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  std::size_t size = 0;
  for (std::uint64_t words[2]; size + sizeof words <= bytes.size(); size += sizeof words) {
    std::memcpy(words, bytes.data() + size, sizeof words);
    // Subtracting one sets the top bit of a NUL.
    if (((words[0] | (words[0] - ones) | words[1] | (words[1] - ones)) & (ones << 7)) != 0) break;
  }
  while (size < bytes.size() && static_cast<signed char>(bytes[size]) > 0) ++size;
  return size;
}

bool isUtf8(std::string_view bytes) { return validPrefix(bytes) == bytes.size(); }

std::string repairUtf8(std::string_view bytes) {
  std::string text;
  for (;;) {
    const std::size_t valid = validPrefix(bytes);
    text.append(bytes.substr(0, valid));
    if (valid == bytes.size()) return text;
    text.append("\xEF\xBF\xBD");
    bytes.remove_prefix(valid + 1);
  }
}

}  // namespace roost::wire
