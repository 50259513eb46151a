#include "json/exact_parser.hpp"
#include "json/message_json.hpp"
#include "json/type_names.hpp"
#include "wire/envelope.hpp"

#include <openssl/evp.h>
#include <boost/json/monotonic_resource.hpp>
#include <boost/locale/encoding_utf.hpp>

#include <algorithm>
#include <cmath>

namespace roost::json {
namespace {

using detail::borrow;
using Json = boost::json::value;

const Json nothing;

template <class Action>
auto naming(std::string_view key, Action action) {
  try {
    return action();
  } catch (const FormatError& error) {
    throw FormatError("\"" + std::string(key) + "\": " + error.what());
  } catch (const std::invalid_argument& error) {
    throw FormatError("\"" + std::string(key) + "\": " + error.what());
  }
}

std::string_view textOf(const Json& json) {
  if (!json.is_string()) throw FormatError("expected a string");
  return json.get_string();
}

template <class Number>
Number integerOf(const Json& json, Number least = std::numeric_limits<Number>::min(),
                 Number most = std::numeric_limits<Number>::max()) {
  if (!json.is_int64() || json.get_int64() < least || json.get_int64() > most) {
    throw FormatError("expected a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  }
  return static_cast<Number>(json.get_int64());
}

bool flagOf(const Json& json) {
  if (!json.is_bool()) throw FormatError("expected true or false");
  return json.get_bool();
}

double realOf(const Json& json) {
  if (json == "NaN") return std::numeric_limits<double>::quiet_NaN();
  if (json == "Infinity") return std::numeric_limits<double>::infinity();
  if (json == "-Infinity") return -std::numeric_limits<double>::infinity();
  if (!json.is_number()) throw FormatError("expected a number");
  return json.to_number<double>();
}

char16_t characterOf(const Json& json) {
  if (json.is_int64()) return integerOf<std::uint16_t>(json);
  const std::string_view text = textOf(json);
  const std::u16string units = boost::locale::conv::utf_to_utf<char16_t>(text.data(), text.data() + text.size());
  if (units.size() != 1) throw FormatError("expected one character, up to U+FFFF");
  return units.front();
}

std::string bytesOf(const Json& json) {
  const std::string_view text = textOf(json);
  std::string bytes((text.size() + 3) / 4 * 3, '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  // OpenSSL decodes padding as zeros, wherever it stands.
  const std::string_view padding = text.substr(std::min(text.find('='), text.size()));
  if (std::cmp_not_equal(size, bytes.size()) || !std::string_view("==").starts_with(padding)) {
    throw FormatError("expected base64");
  }
  bytes.resize(bytes.size() - padding.size());
  return bytes;
}

ValueType typeOf(const Json& json, const Json& types) {
  if (json.is_object()) return ValueType::Map;
  if (json.is_array()) return ValueType::List;
  if (json.is_null()) return ValueType::Null;
  if (types.is_string()) {
    const auto* const name = std::ranges::find(typeNames, textOf(types));
    if (name == typeNames.end()) throw FormatError("\"" + std::string(textOf(types)) + "\" is not a type");
    return ValueType(name - typeNames.begin());
  }
  if (json.is_bool()) return ValueType::Bool;
  if (json.is_string()) return ValueType::String;
  return json.is_double() ? ValueType::Double : ValueType::Int64;
}

std::string encodeCollection(const Json& json, const Json& types, int depth);

void appendValue(const Json& json, const Json& types, int depth, std::string& output) {
  const auto add = [&](const Value& value) { value.appendTo(output); };
  switch (const ValueType type = typeOf(json, types)) {
    case ValueType::Null: return json.is_null() ? add(nullptr) : throw FormatError("expected null");
    case ValueType::Bool: return add(flagOf(json));
    case ValueType::Int8: return add(integerOf<std::int8_t>(json));
    case ValueType::Int16: return add(integerOf<std::int16_t>(json));
    case ValueType::Int32: return add(integerOf<std::int32_t>(json));
    case ValueType::Int64: return add(integerOf<std::int64_t>(json));
    case ValueType::Float: return add(static_cast<float>(realOf(json)));
    case ValueType::Double: return add(realOf(json));
    case ValueType::Char16: return add(characterOf(json));
    case ValueType::String: return add(textOf(json));
    case ValueType::Bytes: return add({type, bytesOf(json)});
    case ValueType::Map:
    case ValueType::List: return add({type, encodeCollection(json, types, depth + 1)});
  }
}

std::string encodeCollection(const Json& json, const Json& types, int depth) {
  if (depth > wire::maxNesting) throw FormatError("nested more than " + std::to_string(wire::maxNesting) + " deep");
  std::string encoded;
  if (json.is_array()) {
    std::size_t index = 0;
    for (const Json& item : json.get_array()) {
      const Json* const type = types.is_array() ? types.get_array().if_contains(index++) : nullptr;
      appendValue(item, type != nullptr ? *type : nothing, depth, encoded);
    }
    return encoded;
  }
  std::string value;
  for (const auto& [name, item] : json.get_object()) {
    const Json* const type = types.is_object() ? types.get_object().if_contains(name) : nullptr;
    if (type == nullptr && item.is_string()) {
      Field{name, textOf(item)}.appendTo(encoded);
      continue;
    }
    value.clear();
    naming(name, [&, &item = item] { appendValue(item, type != nullptr ? *type : nothing, depth, value); });
    std::string_view rest = value;
    Field{name, Value::decode(rest)}.appendTo(encoded);
  }
  return encoded;
}

MessageKind kindOf(const Json& kind, const Json& body) {
  if (kind.is_null()) {
    if (body.is_object()) return MessageKind::Map;
    if (body.is_array()) return MessageKind::Stream;
    return body.is_null() ? MessageKind::Empty : MessageKind::Text;
  }
  for (std::uint8_t number = ROOST_BODY_EMPTY; number <= ROOST_BODY_OBJECT; ++number) {
    if (textOf(kind) == toString(MessageKind(number))) return MessageKind(number);
  }
  throw FormatError("expected text, bytes, map, stream, object or empty");
}

}  // namespace

class MessageParser::State {
 public:
  roost_message parseMessage(std::string_view text) {
    const Json& json = parse(text);
    if (!json.is_object()) throw FormatError(R"(a message is a JSON object, such as {"body": "text"})");
    Content content;
    for (const auto& entry : json.get_object()) {
      if (!entry.value().is_null()) naming(entry.key(), [&] { readMember(entry.key(), entry.value(), content); });
    }
    message_.kind = std::uint8_t(naming("kind", [&] { return kindOf(*content.kind, *content.body); }));
    naming("body", [&] { readBody(*content.body, *content.bodyTypes); });
    naming("properties", [&] { readProperties(*content.properties, *content.propertyTypes); });
    return message_;
  }

  roost_message parseCollection(std::string_view text) {
    const Json& json = parse(text);
    if (!json.is_structured()) throw FormatError("expected a JSON object or array");
    message_.kind = std::uint8_t(kindOf(nothing, json));
    readBody(json, nothing);
    return message_;
  }

 private:
  // The members that depend on one another, and so are read last.
  struct Content {
    const Json *kind = &nothing, *body = &nothing, *bodyTypes = &nothing;
    const Json *properties = &nothing, *propertyTypes = &nothing;
  };

  const Json& parse(std::string_view text) {
    json_.reset();
    memory_.emplace(space_.data(), space_.size());  // after release(), each block would be twice the one before
    message_ = {.size = sizeof message_, .priority = defaultPriority};
    return json_.emplace(parseExactly(text, &*memory_));
  }

  // Comparing with literals takes a few instructions each, where a table would call memcmp.
  void readMember(std::string_view key, const Json& json, Content& content) {
    const auto is = [key]<std::size_t size>(const char (&name)[size]) {
      return key.size() == size - 1 && std::memcmp(key.data(), name, size - 1) == 0;
    };
    const auto text = [&](roost_bytes& header) { header = borrow(textOf(json)); };
    const auto time = [&](std::int64_t& header) { header = integerOf<std::int64_t>(json, 0); };
    const auto place = [&](roost_destination& header, Destination& kept) {
      kept = Destination::parse(textOf(json));
      header = kept.raw();
    };
    const auto flag = [&](bool when, std::uint16_t bit) { message_.flags |= flagOf(json) == when ? bit : 0; };
    const auto later = [&](const Json*& member) { member = &json; };

    if (is("kind")) return later(content.kind);
    if (is("body")) return later(content.body);
    if (is("body_types")) return later(content.bodyTypes);
    if (is("properties")) return later(content.properties);
    if (is("property_types")) return later(content.propertyTypes);
    if (is("id")) return text(message_.id);
    if (is("correlation_id")) return text(message_.correlation_id);
    if (is("type")) return text(message_.type);
    if (is("group")) return text(message_.group);
    if (is("dedup_id")) return text(message_.dedup_id);
    if (is("user")) return text(message_.user);
    if (is("object_type")) return text(message_.object_type);
    if (is("timestamp")) return time(message_.timestamp_ms);
    if (is("expiration")) return time(message_.expiration_ms);
    if (is("destination")) return place(message_.destination, destination_);
    if (is("reply_to")) return place(message_.reply_to, replyTo_);
    if (is("original_destination")) return place(message_.original_destination, originalDestination_);
    if (is("persistent")) return flag(false, ROOST_NON_PERSISTENT);
    if (is("redelivered")) return flag(true, ROOST_REDELIVERED);
    if (is("priority")) {
      message_.priority = integerOf<std::uint8_t>(json, 0, highestPriority);
      message_.flags |= ROOST_HAS_PRIORITY;
    } else if (is("delivery_count")) {
      message_.delivery_count = integerOf<std::uint32_t>(json);
    } else if (is("group_sequence")) {
      message_.group_sequence = integerOf<std::int32_t>(json);
    } else {
      throw FormatError(R"(a message has no such key; its content goes in "body" and "properties")");
    }
  }

  void readBody(const Json& json, const Json& types) {
    const auto kind = MessageKind(message_.kind);
    if (json.is_null()) {
      if (kind == MessageKind::Text || kind == MessageKind::Object) message_.flags |= ROOST_NULL_BODY;
      return;
    }
    if (kind == MessageKind::Empty) throw FormatError("an empty message has none");
    if (kind == MessageKind::Map && !json.is_object()) throw FormatError("expected an object");
    if (kind == MessageKind::Stream && !json.is_array()) throw FormatError("expected an array");
    if (kind == MessageKind::Text && types != "bytes") {
      message_.body = borrow(textOf(json));
      return;
    }
    body_ = kind == MessageKind::Map || kind == MessageKind::Stream ? encodeCollection(json, types, 1) : bytesOf(json);
    message_.body = borrow(body_);
  }

  void readProperties(const Json& json, const Json& types) {
    if (json.is_null()) return;
    if (!json.is_object()) throw FormatError("expected an object");
    properties_ = encodeCollection(json, types, 1);
    message_.properties = borrow(properties_);
  }

  std::array<unsigned char, 16 << 10> space_;
  std::optional<boost::json::monotonic_resource> memory_;
  std::optional<Json> json_;
  roost_message message_{};
  Destination destination_, replyTo_, originalDestination_;
  std::string body_, properties_;
};

MessageParser::MessageParser() : state_(std::make_unique<State>()) {}
MessageParser::~MessageParser() = default;
roost_message MessageParser::parseMessage(std::string_view text) { return state_->parseMessage(text); }
roost_message MessageParser::parseCollection(std::string_view text) { return state_->parseCollection(text); }

}  // namespace roost::json
