// Numbers as Java writes them. Pure functions, for any thread.
#pragma once

#include <roost/value.hpp>

#include <boost/endian/conversion.hpp>

namespace roost::openwire {

[[noreturn, gnu::cold, gnu::noinline]] inline void refuseShortInput() {
  throw FormatError("the encoded data ends early");
}

/// A message has some sixty of these, and the compiler would call a function for each.
template <std::integral Number>
[[gnu::always_inline]] inline Number takeNumber(std::string_view& input) {
  Number number;
  if (input.size() < sizeof number) refuseShortInput();
  std::memcpy(&number, input.data(), sizeof number);
  input.remove_prefix(sizeof number);
  return boost::endian::big_to_native(number);
}

/// Fills in a number for which room was left at `position`.
template <std::integral Number>
void patchNumber(Number number, std::size_t position, std::string& output) {
  boost::endian::native_to_big_inplace(number);
  std::memcpy(output.data() + position, &number, sizeof number);
}

/// Removes a count and that many bytes. A negative count is too large for any input.
template <std::unsigned_integral Count>
std::string_view takeCounted(std::string_view& input) {
  return detail::take(input, takeNumber<Count>(input));
}

template <std::integral Count>
Count countOf(std::size_t size) {
  if (!std::in_range<Count>(size)) {
    throw FormatError("a field of " + std::to_string(size) + " bytes is longer than the " +
                      std::to_string(std::numeric_limits<Count>::max()) + " that OpenWire allows");
  }
  return static_cast<Count>(size);
}

}  // namespace roost::openwire
