// JSON as text: putting answers together, and taking a call's parameters apart. For any thread.
#pragma once

#include <roost/message.hpp>

#include <concepts>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace roost::admin {

/// One serialized value.
class Json {
 public:
  using Members = std::initializer_list<std::pair<std::string_view, Json>>;

  // NOLINTBEGIN(google-explicit-constructor): an answer is written as a literal.
  Json() = default;
  Json(std::string_view text);  // bytes that are not UTF-8 are replaced
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(const Destination& destination) : Json(destination.toString()) {}
  Json(bool flag) : text_(flag ? "true" : "false") {}
  Json(std::integral auto number) : text_(std::to_string(number)) {}
  Json(double number);
  Json(Timestamp time) : Json(time.time_since_epoch().count()) {}
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  // NOLINTEND(google-explicit-constructor)

  static Json serialized(std::string text);
  static Json object(Members members = {});

  template <class Range, class Convert = std::identity>
  static Json array(const Range& items, Convert convert = {}) {
    Json list = serialized("[]");
    for (const auto& item : items) list.append(convert(item));
    return list;
  }

  /// For an object.
  Json& add(Members members);
  /// For an array.
  void append(const Json& item);

  const std::string& text() const& { return text_; }
  std::string text() && { return std::move(text_); }

 private:
  void reopen();

  std::string text_ = "null";
};

/// Every member throws ApiError (400) naming the parameter at fault. A null counts as absent.
class Parameters {
 public:
  static Parameters fromTarget(std::string_view target);
  /// Blank text is an empty object.
  static Parameters fromJson(std::string_view text);

  void allowOnly(std::span<const std::string_view> names) const;

  bool has(std::string_view name) const { return values_.contains(name); }
  std::string text(std::string_view name) const;
  std::string required(std::string_view name) const;
  std::vector<std::string> list(std::string_view name) const;
  bool flag(std::string_view name) const;
  std::optional<std::uint64_t> number(std::string_view name) const;
  Destination destination(std::string_view name) const { return Destination::parse(required(name)); }

  /// A required parameter of any type, serialized.
  const std::string& json(std::string_view name) const;

 private:
  struct Value {
    std::string json;                                 // empty in a query
    std::optional<std::vector<std::string>> strings;  // for a string, or a list of them
  };

  std::string_view literal(std::string_view name) const;

  std::map<std::string, Value, std::less<>> values_;
};

}  // namespace roost::admin
