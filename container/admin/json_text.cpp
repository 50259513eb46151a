#include "admin/json_text.hpp"

#include "admin/exchange.hpp"
#include "wire/utf8.hpp"

#include <fmt/core.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/url/parse.hpp>

#include <algorithm>
#include <charconv>

namespace roost::admin {
namespace {

/// A message's typed collections take several levels for each of their own.
constexpr std::size_t maxJsonDepth = 80;

[[noreturn]] void refuse(std::string_view name, std::string_view fault) {
  throw ApiError(400, fmt::format("the parameter \"{}\" {}", name, fault));
}

std::optional<std::vector<std::string>> stringsOf(const boost::json::value& value) {
  if (value.is_string()) return std::vector{std::string(value.get_string())};
  if (!value.is_array()) return std::nullopt;
  std::vector<std::string> strings;
  for (const auto& item : value.get_array()) {
    if (!item.is_string()) return std::nullopt;
    strings.emplace_back(item.get_string());
  }
  return strings;
}

}  // namespace

Response failure(int status, std::string_view reason) { return {status, Json::object({{"error", reason}}).text()}; }

Json::Json(std::string_view text) : text_(boost::json::serialize(boost::json::string_view(wire::repairUtf8(text)))) {}

Json::Json(double number) : text_(fmt::format("{}", number)) {}

Json Json::serialized(std::string text) {
  Json value;
  value.text_ = std::move(text);
  return value;
}

Json Json::object(Members members) { return std::move(serialized("{}").add(members)); }

void Json::reopen() {
  text_.pop_back();
  if (text_.size() > 1) text_ += ',';
}

Json& Json::add(Members members) {
  for (const auto& [name, value] : members) {
    reopen();
    text_.append(Json(name).text_).append(":").append(value.text_).append("}");
  }
  return *this;
}

void Json::append(const Json& item) {
  reopen();
  text_.append(item.text_).append("]");
}

Parameters Parameters::fromTarget(std::string_view target) {
  const auto url = boost::urls::parse_origin_form(target);
  if (!url) throw ApiError(400, "the URL is malformed: percent-encode its query");
  Parameters parameters;
  for (const auto& parameter : url->params()) {
    if (parameter.key.empty()) continue;
    auto& strings = parameters.values_[parameter.key].strings;
    if (!strings) strings.emplace();
    strings->push_back(parameter.value);
  }
  return parameters;
}

Parameters Parameters::fromJson(std::string_view text) {
  Parameters parameters;
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) return parameters;
  if (text.starts_with("\uFEFF")) text.remove_prefix(3);
  boost::json::error_code error;
  boost::json::parse_options options;
  options.max_depth = maxJsonDepth;
  const boost::json::value root = boost::json::parse(text, error, {}, options);
  if (error) throw ApiError(400, "this is not JSON: " + error.message());
  if (!root.is_object()) throw ApiError(400, "expected a JSON object");
  for (const auto& [name, value] : root.get_object()) {
    if (!value.is_null()) parameters.values_[std::string(name)] = {boost::json::serialize(value), stringsOf(value)};
  }
  return parameters;
}

void Parameters::allowOnly(std::span<const std::string_view> names) const {
  for (const auto& [name, value] : values_) {
    if (std::ranges::contains(names, name)) continue;
    std::string known;
    for (const std::string_view allowed : names) known.append(known.empty() ? "" : ", ").append(allowed);
    refuse(name, "is unknown; this call takes " + (known.empty() ? "none" : known));
  }
}

std::string Parameters::text(std::string_view name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) return {};
  const Value& value = found->second;
  if (!value.strings || value.strings->size() != 1 || value.json.starts_with('[')) refuse(name, "must be one string");
  return value.strings->front();
}

std::string Parameters::required(std::string_view name) const {
  std::string value = text(name);
  if (value.empty()) refuse(name, "is missing");
  return value;
}

std::vector<std::string> Parameters::list(std::string_view name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) return {};
  if (!found->second.strings) refuse(name, "must be a list of strings");
  return *found->second.strings;
}

std::string_view Parameters::literal(std::string_view name) const {
  const Value& value = values_.find(name)->second;
  return value.json.empty() ? value.strings->back() : value.json;
}

bool Parameters::flag(std::string_view name) const {
  if (!has(name)) return false;
  if (literal(name) != "true" && literal(name) != "false") refuse(name, "must be true or false");
  return literal(name) == "true";
}

std::optional<std::uint64_t> Parameters::number(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  const std::string_view digits = literal(name);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end()) refuse(name, "must be a whole number, zero or more");
  return number;
}

const std::string& Parameters::json(std::string_view name) const {
  if (!has(name)) refuse(name, "is missing");
  return values_.find(name)->second.json;
}

}  // namespace roost::admin
