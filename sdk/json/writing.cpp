#include "json/message_json.hpp"
#include "json/type_names.hpp"
#include "wire/envelope.hpp"
#include "wire/utf8.hpp"

#include <openssl/evp.h>
#include <boost/json/serializer.hpp>

#include <algorithm>
#include <cmath>

namespace roost::json {
namespace {

using detail::view;

// Whether plain JSON would bring `value` back as another type. jq writes 1.0 as 1, so doubles count.
bool needsType(const Value& value, int depth = 0) {
  if (depth > wire::maxNesting) throw FormatError("maps and lists are nested too deep");
  switch (value.type()) {
    case ValueType::Null:
    case ValueType::Bool:
    case ValueType::Int64:
    case ValueType::String: return false;
    case ValueType::Map:
      return std::ranges::any_of(value.as<MapView>(), [&](const Field& at) { return needsType(at.value, depth + 1); });
    case ValueType::List:
      return std::ranges::any_of(value.as<ListView>(), [&](const Value& at) { return needsType(at, depth + 1); });
    default: return true;
  }
}

Value bodyOf(const roost_message& message) {
  const std::string_view body = view(message.body);
  if ((message.flags & ROOST_NULL_BODY) != 0) return nullptr;
  switch (message.kind) {
    case ROOST_BODY_EMPTY: return nullptr;
    case ROOST_BODY_TEXT: return {wire::isUtf8(body) ? ValueType::String : ValueType::Bytes, body};
    case ROOST_BODY_MAP: return {ValueType::Map, body};
    case ROOST_BODY_STREAM: return {ValueType::List, body};
    default: return {ValueType::Bytes, body};
  }
}

// Writes text as it goes: building a tree first is slower, and Boost.JSON would print 1.5 as 1.5E0.
class Writer {
 public:
  explicit Writer(std::string& output) : output_(output) {}

  void message(const roost_message& raw) {
    const Message message(raw);
    output_ += R"({"id":)";
    text(message.id());
    optional("destination", raw.destination);
    member("kind", toString(message.kind()));
    const Value body = bodyOf(raw);
    member("body", body);
    const bool binary = message.kind() == MessageKind::Bytes || message.kind() == MessageKind::Object;
    if (!binary) typesMember("body_types", body);
    optional("object_type", raw.object_type);
    const Value properties(ValueType::Map, view(raw.properties));
    member("properties", properties);
    typesMember("property_types", properties);
    optional("correlation_id", raw.correlation_id);
    optional("reply_to", raw.reply_to);
    optional("type", raw.type);
    optional("group", raw.group);
    optional("group_sequence", raw.group_sequence);
    optional("dedup_id", raw.dedup_id);
    optional("user", raw.user);
    optional("original_destination", raw.original_destination);
    member("persistent", message.persistent());
    member("priority", message.priority());
    member("timestamp", raw.timestamp_ms);
    optional("expiration", raw.expiration_ms);
    member("redelivered", message.redelivered());
    member("delivery_count", raw.delivery_count);
    output_ += '}';
  }

  void value(const Value& given, int depth = 0) {
    if (depth > wire::maxNesting) throw FormatError("maps and lists are nested too deep");
    switch (given.type()) {
      case ValueType::Null: output_ += "null"; return;
      case ValueType::String: return text(given.payload());
      case ValueType::Bytes: return base64(given.payload());
      case ValueType::Char16: return character(given);
      case ValueType::Float:
      case ValueType::Double: return real(given);
      case ValueType::Map:
        output_ += '{';
        for (const Field& field : given.as<MapView>()) {
          key(field.name);
          value(field.value, depth + 1);
        }
        output_ += '}';
        return;
      case ValueType::List:
        output_ += '[';
        for (const Value& item : given.as<ListView>()) {
          separate();
          value(item, depth + 1);
        }
        output_ += ']';
        return;
      default: output_ += given.as<std::string>();
    }
  }

 private:
  void separate() {
    if (output_.back() != '{' && output_.back() != '[') output_ += ',';
  }
  void key(std::string_view name) {
    separate();
    text(name);
    output_ += ':';
  }
  void fixedKey(std::string_view name) { output_.append(",\"").append(name).append("\":"); }

  void member(std::string_view name, const Value& given) {
    fixedKey(name);
    value(given);
  }
  void optional(std::string_view name, roost_bytes header) {
    if (header.size != 0) member(name, view(header));
  }
  void optional(std::string_view name, std::int64_t number) {
    if (number != 0) member(name, number);
  }
  void optional(std::string_view name, const roost_destination& destination) {
    if (destination.kind != ROOST_NO_DESTINATION) member(name, Destination(destination).toString());
  }

  void typesMember(std::string_view name, const Value& given) {
    if (!needsType(given)) return;
    fixedKey(name);
    types(given);
  }

  // The same shape as the value, with a type's name wherever one is needed.
  void types(const Value& given) {
    if (!needsType(given)) {
      output_ += "null";
    } else if (given.type() == ValueType::Map) {
      output_ += '{';
      for (const Field& field : given.as<MapView>()) {
        if (!needsType(field.value)) continue;
        key(field.name);
        types(field.value);
      }
      output_ += '}';
    } else if (given.type() == ValueType::List) {
      output_ += '[';
      for (const Value& item : given.as<ListView>()) {
        separate();
        types(item);
      }
      output_ += ']';
    } else {
      text(typeNames.at(std::size_t(given.type())));
    }
  }

  void text(std::string_view given) {
    const std::string repaired = wire::isUtf8(given) ? std::string() : wire::repairUtf8(given);
    serializer_.reset(boost::json::string_view(repaired.empty() ? given : repaired));
    std::array<char, 4096> piece;
    while (!serializer_.done()) output_ += serializer_.read(piece.data(), piece.size());
  }

  void base64(std::string_view bytes) {
    output_ += '"';
    const std::size_t start = output_.size();
    output_.resize(start + (bytes.size() + 2) / 3 * 4 + 1);
    EVP_EncodeBlock(reinterpret_cast<unsigned char*>(output_.data() + start),
                    reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
    output_.back() = '"';  // in place of OpenSSL's NUL
  }

  // Half a surrogate pair is not text, so it goes as its number.
  void character(const Value& given) {
    const auto spelled = given.as<std::string>();
    wire::isUtf8(spelled) ? text(spelled) : value(static_cast<std::int32_t>(given.as<char16_t>()));
  }

  void real(const Value& given) {
    const auto number = given.as<double>();
    if (std::isnan(number)) return text("NaN");
    if (std::isinf(number)) return text(number > 0 ? "Infinity" : "-Infinity");
    output_ += given.as<std::string>();
  }

  std::string& output_;
  boost::json::serializer serializer_;
};

}  // namespace

void appendMessage(const roost_message& message, std::string& output) { Writer(output).message(message); }

void appendCollection(const roost_message& message, std::string& output) { Writer(output).value(bodyOf(message)); }

}  // namespace roost::json
