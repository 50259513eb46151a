// Numbers as Java writes them. Pure functions, for any thread.
#pragma once

#include <roost/value.hpp>

#include <boost/endian/conversion.hpp>

namespace roost::openwire {

template <std::integral Number>
Number takeNumber(std::string_view& input) {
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

template <std::integral Count>
Count countOf(std::size_t size) {
  if (!std::in_range<Count>(size)) {
    throw FormatError("a field of " + std::to_string(size) + " bytes is longer than the " +
                      std::to_string(std::numeric_limits<Count>::max()) + " that OpenWire allows");
  }
  return static_cast<Count>(size);
}

}  // namespace roost::openwire
