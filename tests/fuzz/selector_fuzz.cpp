#include "selector/selector.hpp"

#include <roost/message.hpp>

// The input is a selector, then a NUL and the value of the property `s`.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace roost;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::string_view text = input.substr(0, input.find('\0'));
  std::string properties;
  for (const Field& field : {Field{"s", input.substr(std::min(text.size() + 1, size))}, Field{"i", INT64_MIN},
                             Field{"d", 0.5}, Field{"b", true}, Field{"n", nullptr}}) {
    field.appendTo(properties);
  }
  const roost_message message{.destination = {ROOST_QUEUE, detail::borrow("q")},
                              .properties = detail::borrow(properties)};
  try {
    for (const bool stringsConvert : {false, true}) selector::Selector(text, stringsConvert).matches(message);
  } catch (const selector::SyntaxError&) {
    return 0;
  }
  return 0;
}
