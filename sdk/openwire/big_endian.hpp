// Numbers as Java writes them. Pure functions, for any thread.
#pragma once

#include <roost/value.hpp>

#include <boost/endian/conversion.hpp>

namespace roost::openwire {

/// A message has some sixty of these, and the compiler would call a function for each.
template <std::integral Number>
[[gnu::always_inline]] inline Number takeNumber(std::string_view& input) {
  return boost::endian::big_to_native(detail::take<Number>(input));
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

[[noreturn, gnu::cold, gnu::noinline]] inline void refuseLongField(std::size_t size, std::size_t limit) {
  throw FormatError("a field of " + std::to_string(size) + " bytes is longer than the " + std::to_string(limit) +
                    " that OpenWire allows");
}

template <std::integral Count>
Count countOf(std::size_t size) {
  if (!std::in_range<Count>(size)) refuseLongField(size, std::numeric_limits<Count>::max());
  return static_cast<Count>(size);
}

}  // namespace roost::openwire
