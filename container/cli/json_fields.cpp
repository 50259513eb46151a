#include "cli/json_fields.hpp"

#include <fmt/core.h>
#include <boost/json/serialize.hpp>

#include <array>
#include <ctime>

namespace roost::cli {

const Json& memberAt(const Json& object, std::string_view key) {
  static const Json null;
  const Json* member = object.is_object() ? object.get_object().if_contains(key) : nullptr;
  return member != nullptr ? *member : null;
}

std::string textAt(const Json& object, std::string_view key) {
  const boost::json::string* text = memberAt(object, key).if_string();
  return text != nullptr ? std::string(text->data(), text->size()) : std::string();
}

std::uint64_t numberAt(const Json& object, std::string_view key) {
  boost::json::error_code notOne;
  const auto number = memberAt(object, key).to_number<std::uint64_t>(notOne);
  return notOne ? 0 : number;
}

bool flagAt(const Json& object, std::string_view key) { return memberAt(object, key) == Json(true); }

const boost::json::array& listAt(const Json& object, std::string_view key) {
  static const boost::json::array none;
  const boost::json::array* list = memberAt(object, key).if_array();
  return list != nullptr ? *list : none;
}

std::string timeAt(const Json& object, std::string_view key) {
  const auto seconds = static_cast<std::time_t>(numberAt(object, key) / 1000);
  std::tm local{};
  if (seconds == 0 || ::localtime_r(&seconds, &local) == nullptr) return {};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T", &local)};
}

int printJson(const Json& value) {
  fmt::print("{}\n", boost::json::serialize(value));
  return 0;
}

}  // namespace roost::cli
