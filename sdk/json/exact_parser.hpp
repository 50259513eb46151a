// Boost.JSON's parser, with doubles read by std::from_chars: in Boost 1.81 its own can be off in the last digits.
// One thread at a time.
#pragma once

#include <boost/json/value.hpp>

#include <string_view>

namespace roost::json {

/// Throws FormatError, naming the column.
boost::json::value parseExactly(std::string_view text, boost::json::storage_ptr storage);

}  // namespace roost::json
