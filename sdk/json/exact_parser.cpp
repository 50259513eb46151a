#include "json/exact_parser.hpp"

#include <roost/value.hpp>

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/value_stack.hpp>

namespace roost::json {
namespace {

using boost::json::error_code;
using boost::json::string_view;

// NOLINTBEGIN(readability-identifier-naming): Boost.JSON's handler interface
struct TreeBuilder {
  static constexpr std::size_t max_object_size = boost::json::object::max_size();
  static constexpr std::size_t max_array_size = boost::json::array::max_size();
  static constexpr std::size_t max_key_size = boost::json::string::max_size();
  static constexpr std::size_t max_string_size = boost::json::string::max_size();

  bool on_document_begin(error_code&) { return true; }
  bool on_document_end(error_code&) { return true; }
  bool on_object_begin(error_code&) { return true; }
  bool on_array_begin(error_code&) { return true; }
  bool on_comment_part(string_view, error_code&) { return true; }
  bool on_comment(string_view, error_code&) { return true; }
  bool on_object_end(std::size_t size, error_code&) { return stack.push_object(size), true; }
  bool on_array_end(std::size_t size, error_code&) { return stack.push_array(size), true; }
  bool on_key_part(string_view part, std::size_t, error_code&) { return stack.push_chars(part), true; }
  bool on_key(string_view part, std::size_t, error_code&) { return stack.push_key(part), true; }
  bool on_string_part(string_view part, std::size_t, error_code&) { return stack.push_chars(part), true; }
  bool on_string(string_view part, std::size_t, error_code&) { return stack.push_string(part), true; }
  bool on_bool(bool flag, error_code&) { return stack.push_bool(flag), true; }
  bool on_null(error_code&) { return stack.push_null(), true; }
  bool on_int64(std::int64_t number, string_view, error_code&) { return stack.push_int64(number), true; }
  bool on_uint64(std::uint64_t number, string_view, error_code&) { return stack.push_uint64(number), true; }

  // The text comes in one piece, so a number is never split.
  bool on_number_part(string_view, error_code&) { return true; }
  bool on_double(double number, string_view digits, error_code&) {
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return stack.push_double(number), true;
  }

  std::array<unsigned char, 4096> space;
  boost::json::value_stack stack{{}, space.data(), space.size()};
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

boost::json::value parseExactly(std::string_view text, boost::json::storage_ptr storage) {
  boost::json::basic_parser<TreeBuilder> parser({});
  parser.handler().stack.reset(std::move(storage));
  error_code error;
  const std::size_t read = parser.write_some(false, text.data(), text.size(), error);
  if (!error && read < text.size()) error = boost::json::error::extra_data;
  if (error) throw FormatError("not JSON at column " + std::to_string(read + 1) + ": " + error.message());
  return parser.handler().stack.release();
}

}  // namespace roost::json
