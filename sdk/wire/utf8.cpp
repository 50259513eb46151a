#include "wire/utf8.hpp"

#include <boost/locale/utf.hpp>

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
