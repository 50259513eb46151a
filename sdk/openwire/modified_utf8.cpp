#include "openwire/modified_utf8.hpp"

#include "wire/utf8.hpp"

#include <roost/value.hpp>

#include <boost/locale/utf.hpp>

#include <algorithm>
#include <iterator>
#include <optional>

namespace roost::openwire {
namespace {

namespace utf = boost::locale::utf;
using Utf8 = utf::utf_traits<char>;
using Utf16 = utf::utf_traits<char16_t>;

constexpr std::string_view modifiedNul = "\xC0\x80";
constexpr utf::code_point replacement = 0xFFFD;

std::optional<char16_t> leadingSurrogate(std::string_view encoded) {
  if (encoded.size() < 3 || encoded[0] != '\xED' || (encoded[1] & 0xE0) != 0xA0 || (encoded[2] & 0xC0) != 0x80) {
    return std::nullopt;
  }
  return static_cast<char16_t>(0xD000 | (encoded[1] & 0x3F) << 6 | (encoded[2] & 0x3F));
}

// Ordinary UTF-8 only. Removes nothing when the result is not a valid code point.
utf::code_point takeCharacter(std::string_view& text) {
  const char* at = text.data();
  const utf::code_point character = Utf8::decode(at, text.data() + text.size());
  if (utf::is_valid_codepoint(character)) text.remove_prefix(std::size_t(at - text.data()));
  return character;
}

utf::code_point takeModifiedCharacter(std::string_view& encoded) {
  if (encoded.starts_with(modifiedNul)) {
    encoded.remove_prefix(modifiedNul.size());
    return 0;
  }
  const std::optional<char16_t> first = leadingSurrogate(encoded);
  if (!first) return takeCharacter(encoded);
  encoded.remove_prefix(3);
  const std::optional<char16_t> second = leadingSurrogate(encoded);
  if (!second || !Utf16::is_first_surrogate(*first) || !Utf16::is_second_surrogate(*second)) return replacement;
  encoded.remove_prefix(3);
  return Utf16::combine_surrogate(*first, *second);
}

void appendModifiedCharacter(utf::code_point character, std::string& output) {
  if (character == 0) {
    output.append(modifiedNul);
    return;
  }
  std::array<char16_t, 2> units{};
  std::for_each(units.data(), Utf16::encode(character, units.data()),
                [&](char16_t unit) { Utf8::encode(unit, std::back_inserter(output)); });
}

void copyPlainPrefix(std::string_view& input, std::string& output) {
  output.append(detail::take(input, wire::plainPrefix(input)));
}

bool isSpelledAlike(std::string_view text) {
  constexpr utf::code_point lastAlike = 0xFFFF;  // what is not a character decodes to more
  for (const char *at = text.data(), *const end = at + text.size(); at != end;) {
    if (static_cast<signed char>(*at) > 0) {
      at += wire::plainPrefix({at, end});
    } else if (*at == 0 || Utf8::decode(at, end) > lastAlike) {
      return false;
    }
  }
  return true;
}

}  // namespace

[[gnu::noinline]] std::string_view fromModifiedUtf8(std::string_view encoded, std::string& spare) {
  if (wire::isUtf8(encoded)) return encoded;
  spare.clear();
  for (copyPlainPrefix(encoded, spare); !encoded.empty(); copyPlainPrefix(encoded, spare)) {
    const utf::code_point character = takeModifiedCharacter(encoded);
    if (!utf::is_valid_codepoint(character)) throw FormatError("a string is not UTF-8");
    Utf8::encode(character, std::back_inserter(spare));
  }
  return spare;
}

[[gnu::noinline]] std::string_view toModifiedUtf8(std::string_view text, std::string& spare) {
  const std::string_view rest = text.substr(wire::plainPrefix(text));
  if (rest.empty() || isSpelledAlike(rest)) return text;
  spare.clear();
  for (copyPlainPrefix(text, spare); !text.empty(); copyPlainPrefix(text, spare)) {
    utf::code_point character = takeCharacter(text);
    if (!utf::is_valid_codepoint(character)) {
      character = replacement;
      text.remove_prefix(1);
    }
    appendModifiedCharacter(character, spare);
  }
  return spare;
}

}  // namespace roost::openwire
