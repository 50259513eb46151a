// One typed value of a property, a map or stream body, or handler state, with the JMS conversions between types.
// A Value borrows the strings and bytes that it is given.
#pragma once

#include <roost/abi.h>

#include <array>
#include <bit>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace roost {

static_assert(std::endian::native == std::endian::little, "Roost runs on little-endian machines");

using Bytes = std::span<const std::byte>;

/// A value or body was read as a type that it does not convert to, or its encoding is malformed.
class FormatError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class ValueType : std::uint8_t {
  Null = ROOST_NULL,
  Bool = ROOST_BOOL,
  Int8 = ROOST_INT8,
  Int16 = ROOST_INT16,
  Int32 = ROOST_INT32,
  Int64 = ROOST_INT64,
  Float = ROOST_FLOAT,
  Double = ROOST_DOUBLE,
  Char16 = ROOST_CHAR16,
  String = ROOST_STRING,
  Bytes = ROOST_BYTES,
  Map = ROOST_MAP,
  List = ROOST_LIST
};

namespace detail {
inline Bytes asBytes(std::string_view text) { return std::as_bytes(std::span(text.data(), text.size())); }
inline std::string_view asText(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

[[noreturn, gnu::cold, gnu::noinline]] inline void refuseShortInput() {
  throw FormatError("the encoded data ends early");
}

/// Removes `size` bytes from the front of `input` and returns them.
[[gnu::always_inline]] inline std::string_view take(std::string_view& input, std::size_t size) {
  if (size > input.size()) refuseShortInput();
  const std::string_view front(input.data(), size);
  input.remove_prefix(size);
  return front;
}

template <class Number>
[[gnu::always_inline]] inline Number take(std::string_view& input) {
  Number number;
  std::memcpy(&number, take(input, sizeof number).data(), sizeof number);
  return number;
}

template <class Number>
void append(std::string& output, Number number) {
  output.append(reinterpret_cast<const char*>(&number), sizeof number);
}
}  // namespace detail

class Value {
 public:
  Value() = default;
  Value(std::nullptr_t) {}
  Value(std::string_view text) : type_(ValueType::String), payload_(text) {}
  Value(const std::string& text) : Value(std::string_view(text)) {}
  Value(const char* text) : Value(std::string_view(text)) {}
  Value(Bytes bytes) : type_(ValueType::Bytes), payload_(detail::asText(bytes)) {}
  Value(const std::vector<std::byte>& bytes) : Value(Bytes(bytes)) {}
  Value(float number) : type_(ValueType::Float), bits_(std::bit_cast<std::uint32_t>(number)) {}
  Value(double number) : type_(ValueType::Double), bits_(std::bit_cast<std::int64_t>(number)) {}

  /// JMS has no unsigned types, so an unsigned number takes the next wider signed one.
  template <std::integral T>
  Value(T number) : type_(typeOf<T>()), bits_(static_cast<std::int64_t>(number)) {
    if (std::is_unsigned_v<T> && bits_ < 0) throw FormatError(std::to_string(number) + " is too large for a long");
  }

  /// A string, bytes, map or list from its payload (see abi.h).
  Value(ValueType type, std::string_view payload) : type_(type), payload_(payload) {}

  ValueType type() const { return type_; }
  bool isNull() const { return type_ == ValueType::Null; }
  bool isInteger() const { return type_ >= ValueType::Int8 && type_ <= ValueType::Int64; }
  std::string_view payload() const { return payload_; }

  /// Converts as JMS does: numbers widen, scalars become strings, and strings are parsed. An integer also narrows
  /// when it fits. Anything else throws FormatError.
  template <class T>
  T as() const {
    if constexpr (std::same_as<T, Value>) {
      return *this;
    } else if constexpr (std::same_as<T, bool>) {
      return type_ == ValueType::String ? spellsTrue() : expect(ValueType::Bool, "a boolean").bits_ != 0;
    } else if constexpr (std::same_as<T, char16_t>) {
      return static_cast<char16_t>(expect(ValueType::Char16, "a char").bits_);
    } else if constexpr (std::integral<T>) {
      if (type_ == ValueType::String) return parse<T>("an integer of that size");
      if (!isInteger() || !std::in_range<T>(bits_)) refuse("an integer of that size");
      return static_cast<T>(bits_);
    } else if constexpr (std::floating_point<T>) {
      if (type_ == ValueType::String) return parse<T>("a number");
      if (type_ == ValueType::Float) return std::bit_cast<float>(static_cast<std::uint32_t>(bits_));
      if (type_ != ValueType::Double || std::same_as<T, float>) refuse("a floating-point number of that size");
      return static_cast<T>(std::bit_cast<double>(bits_));
    } else if constexpr (std::same_as<T, std::string>) {
      return toString();
    } else if constexpr (std::same_as<T, std::string_view>) {
      return expect(ValueType::String, "a std::string_view (ask for a std::string)").payload_;
    } else if constexpr (std::same_as<T, Bytes> || std::same_as<T, std::vector<std::byte>>) {
      const Bytes bytes = detail::asBytes(expect(ValueType::Bytes, "bytes").payload_);
      return T(bytes.begin(), bytes.end());
    } else {
      return T(expect(T::valueType, "that collection").payload_);
    }
  }

  /// Removes one encoded value from the front of `input`.
  static Value decode(std::string_view& input) {
    Value value;
    value.type_ = detail::take<ValueType>(input);
    switch (value.type_) {
      case ValueType::Null: break;
      case ValueType::Bool:
      case ValueType::Int8: value.bits_ = detail::take<std::int8_t>(input); break;
      case ValueType::Int16: value.bits_ = detail::take<std::int16_t>(input); break;
      case ValueType::Char16: value.bits_ = detail::take<std::uint16_t>(input); break;
      case ValueType::Int32:
      case ValueType::Float: value.bits_ = detail::take<std::int32_t>(input); break;
      case ValueType::Int64:
      case ValueType::Double: value.bits_ = detail::take<std::int64_t>(input); break;
      case ValueType::String:
      case ValueType::Bytes:
      case ValueType::Map:
      case ValueType::List: value.payload_ = detail::take(input, detail::take<std::uint32_t>(input)); break;
      default: throw FormatError("a value has an unknown type");
    }
    return value;
  }

  void appendTo(std::string& output) const {
    output.push_back(static_cast<char>(type_));
    if (type_ < ValueType::String) {
      constexpr std::array<std::uint8_t, 9> widths{0, 1, 1, 2, 4, 8, 4, 8, 2};
      output.append(reinterpret_cast<const char*>(&bits_), widths[std::size_t(type_)]);
      return;
    }
    if (!std::in_range<std::uint32_t>(payload_.size())) throw FormatError("a value is larger than 4 GiB");
    detail::append(output, static_cast<std::uint32_t>(payload_.size()));
    output.append(payload_);
  }

 private:
  template <class T>
  static constexpr ValueType typeOf() {
    if (std::same_as<T, bool>) return ValueType::Bool;
    if (std::same_as<T, char16_t> || std::same_as<T, char>) return ValueType::Char16;
    constexpr std::size_t size = sizeof(T) * (std::is_signed_v<T> ? 1 : 2);
    return size == 1 ? ValueType::Int8 : size == 2 ? ValueType::Int16 : size == 4 ? ValueType::Int32 : ValueType::Int64;
  }

  const Value& expect(ValueType type, const char* wanted) const {
    if (type_ != type) refuse(wanted);
    return *this;
  }

  [[noreturn]] void refuse(const char* wanted) const {
    constexpr std::array names{"null",     "a boolean", "a byte",   "a short", "an int", "a long", "a float",
                               "a double", "a char",    "a string", "bytes",   "a map",  "a list"};
    std::string found = names[std::size_t(type_)];
    if (type_ == ValueType::String) found += " (\"" + std::string(payload_.substr(0, 40)) + "\")";
    throw FormatError("cannot read " + found + " as " + wanted);
  }

  bool spellsTrue() const {
    return payload_.size() == 4 && (payload_[0] | ' ') == 't' && (payload_[1] | ' ') == 'r' &&
           (payload_[2] | ' ') == 'u' && (payload_[3] | ' ') == 'e';
  }

  template <class T>
  T parse(const char* wanted) const {
    const std::string_view text = payload_.substr(payload_.starts_with('+') ? 1 : 0);
    T number{};
    if constexpr (requires { std::from_chars(text.data(), text.data(), number); }) {
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
      if (error != std::errc() || end != text.data() + text.size()) refuse(wanted);
    } else {  // libc++ 19 has no floating-point from_chars
      const std::string copy(text);
      char* end = nullptr;
      number = static_cast<T>(std::strtod(copy.c_str(), &end));
      if (copy.empty() || end != copy.c_str() + copy.size()) refuse(wanted);
    }
    return number;
  }

  template <class T>
  static std::string shortest(T number) {
    std::array<char, 32> digits;
    std::string text(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
    return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
  }

  std::string toString() const {
    if (isInteger()) return std::to_string(bits_);
    switch (type_) {
      case ValueType::Bool: return bits_ != 0 ? "true" : "false";
      case ValueType::Float: return shortest(as<float>());
      case ValueType::Double: return shortest(as<double>());
      case ValueType::Char16: {
        const auto unit = static_cast<std::uint16_t>(bits_);
        if (unit < 0x80) return {char(unit)};
        if (unit < 0x800) return {char(0xC0 | unit >> 6), char(0x80 | (unit & 0x3F))};
        return {char(0xE0 | unit >> 12), char(0x80 | (unit >> 6 & 0x3F)), char(0x80 | (unit & 0x3F))};
      }
      default: return std::string(expect(ValueType::String, "a string").payload_);
    }
  }

  ValueType type_ = ValueType::Null;
  std::int64_t bits_ = 0;
  std::string_view payload_;
};

}  // namespace roost
