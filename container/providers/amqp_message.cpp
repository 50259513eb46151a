#include "providers/amqp_message.hpp"

#include "openwire/conversion.hpp"
#include "wire/envelope.hpp"
#include "wire/utf8.hpp"

#include <algorithm>
#include <cmath>

namespace roost::providers {
namespace {

using detail::borrow;
using detail::view;

// Headers that stand for what AMQP has no property for.
constexpr std::string_view groupHeader = "JMSXGroupID";
constexpr std::string_view groupSequenceHeader = "JMSXGroupSeq";
constexpr std::string_view kindHeader = "roostKind";
constexpr std::string_view expirationHeader = "roostExpiration";
constexpr std::string_view deliveryCountHeader = "x-delivery-count";  // a quorum queue's, of earlier deliveries

constexpr std::string_view textType = "text/plain";
constexpr std::string_view jsonType = "application/json";

/// An AMQP property that a handler sees as a property of its message.
struct PassedProperty {
  const char* name;
  amqp_flags_t flag;
  amqp_bytes_t amqp_basic_properties_t::* member;
};
constexpr std::array passedProperties{
    PassedProperty{"contentType", AMQP_BASIC_CONTENT_TYPE_FLAG, &amqp_basic_properties_t::content_type},
    PassedProperty{"contentEncoding", AMQP_BASIC_CONTENT_ENCODING_FLAG, &amqp_basic_properties_t::content_encoding},
    PassedProperty{"appId", AMQP_BASIC_APP_ID_FLAG, &amqp_basic_properties_t::app_id}};

bool isCollection(const roost_message& message) {
  return message.kind == ROOST_BODY_MAP || message.kind == ROOST_BODY_STREAM;
}

Value valueOf(const amqp_field_value_t& field, int depth, std::string& collection);

Value collectionOf(const amqp_field_value_t& field, int depth, std::string& collection) {
  if (depth >= wire::maxNesting - 1) return nullptr;
  const bool isTable = field.kind == AMQP_FIELD_KIND_TABLE;
  const int count = isTable ? field.value.table.num_entries : field.value.array.num_entries;
  for (int index = 0; index < count; ++index) {
    std::string inner;
    if (isTable) {
      const amqp_table_entry_t& entry = field.value.table.entries[index];
      Field{wire::repairUtf8(textOf(entry.key)), valueOf(entry.value, depth + 1, inner)}.appendTo(collection);
    } else {
      valueOf(field.value.array.entries[index], depth + 1, inner).appendTo(collection);
    }
  }
  return {isTable ? ValueType::Map : ValueType::List, collection};
}

/// A table or array is encoded in `collection`.
Value valueOf(const amqp_field_value_t& field, int depth, std::string& collection) {
  const auto& value = field.value;
  switch (field.kind) {
    case AMQP_FIELD_KIND_BOOLEAN: return value.boolean != 0;
    case AMQP_FIELD_KIND_I8: return value.i8;
    case AMQP_FIELD_KIND_U8: return value.u8;
    case AMQP_FIELD_KIND_I16: return value.i16;
    case AMQP_FIELD_KIND_U16: return value.u16;
    case AMQP_FIELD_KIND_I32: return value.i32;
    case AMQP_FIELD_KIND_U32: return value.u32;
    case AMQP_FIELD_KIND_I64:
    case AMQP_FIELD_KIND_U64:
    case AMQP_FIELD_KIND_TIMESTAMP: return value.i64;
    case AMQP_FIELD_KIND_F32: return value.f32;
    case AMQP_FIELD_KIND_F64: return value.f64;
    case AMQP_FIELD_KIND_DECIMAL: return std::int32_t(value.decimal.value) / std::pow(10.0, value.decimal.decimals);
    case AMQP_FIELD_KIND_UTF8:
      return {wire::isUtf8(textOf(value.bytes)) ? ValueType::String : ValueType::Bytes, textOf(value.bytes)};
    case AMQP_FIELD_KIND_BYTES: return {ValueType::Bytes, textOf(value.bytes)};
    case AMQP_FIELD_KIND_TABLE:
    case AMQP_FIELD_KIND_ARRAY: return collectionOf(field, depth, collection);
    default: return nullptr;
  }
}

roost_destination replyDestination(std::string_view name) {
  constexpr std::string_view topicScheme = detail::destinationSchemes[ROOST_TOPIC];
  if (name.starts_with(topicScheme) && name != topicScheme)
    return {ROOST_TOPIC, borrow(name.substr(topicScheme.size()))};
  if (name.empty()) return {};
  return {std::uint32_t(name.starts_with("amq.") ? ROOST_TEMPORARY_QUEUE : ROOST_QUEUE), borrow(name)};
}

}  // namespace

amqp_bytes_t shortString(std::string_view text, const char* what) {
  if (text.size() > UINT8_MAX) throw FormatError(std::string(what) + " is longer than RabbitMQ's 255 bytes");
  return amqpBytes(text);
}

AmqpMessage::AmqpMessage(const roost_message& message) {
  if (message.delay_ms > 0) throw FormatError("RabbitMQ cannot delay a message");
  properties._flags = AMQP_BASIC_DELIVERY_MODE_FLAG | AMQP_BASIC_PRIORITY_FLAG | AMQP_BASIC_TIMESTAMP_FLAG;
  properties.delivery_mode = Message(message).persistent() ? AMQP_DELIVERY_PERSISTENT : AMQP_DELIVERY_NONPERSISTENT;
  properties.priority = message.priority;
  properties.timestamp = std::uint64_t(message.timestamp_ms / 1000);
  set(AMQP_BASIC_MESSAGE_ID_FLAG, properties.message_id, view(message.id), "a message's id");
  set(AMQP_BASIC_CORRELATION_ID_FLAG, properties.correlation_id, view(message.correlation_id), "a correlation id");
  set(AMQP_BASIC_TYPE_FLAG, properties.type, view(message.type), "a message's type");
  if (const std::optional<Destination> replyTo = Message(message).replyTo()) {
    const std::string& name = texts_.emplace_front(replyTo->isQueue() ? replyTo->name() : replyTo->toString());
    set(AMQP_BASIC_REPLY_TO_FLAG, properties.reply_to, name, "a reply-to name");
  }
  setBody(message);

  for (const Field& field : Message(message).properties()) {
    const auto* const passed =
        std::ranges::find_if(passedProperties, [&](const PassedProperty& known) { return field.name == known.name; });
    if (passed != passedProperties.end() && field.value.type() == ValueType::String) {
      set(passed->flag, properties.*passed->member, field.value.payload(), passed->name);
    } else {
      addHeader(field.name, field.value);
    }
  }
  if (message.expiration_ms != 0) addHeader(expirationHeader, message.expiration_ms);
  if (message.group.size != 0) addHeader(groupHeader, view(message.group));
  if (message.group_sequence != 0) addHeader(groupSequenceHeader, message.group_sequence);
  if (message.dedup_id.size != 0) addHeader(openwire::dedupIdProperty, view(message.dedup_id));
  if (message.object_type.size != 0) addHeader(openwire::objectTypeProperty, view(message.object_type));
  if (!headers_.empty()) properties._flags |= AMQP_BASIC_HEADERS_FLAG;
  properties.headers = {int(headers_.size()), headers_.data()};
}

void AmqpMessage::set(amqp_flags_t flag, amqp_bytes_t& member, std::string_view text, const char* what) {
  if (text.empty()) return;
  member = shortString(text, what);
  properties._flags |= flag;
}

void AmqpMessage::addHeader(std::string_view name, const Value& value) {
  headers_.push_back({shortString(name, "a property's name"), convert(value)});
}

void AmqpMessage::setBody(const roost_message& message) {
  body = amqpBytes(view(message.body));
  if (isCollection(message)) {
    // Plain JSON would lose the types of the values.
    json::appendMessage({.size = sizeof message, .kind = message.kind, .body = message.body}, texts_.emplace_front());
    body = amqpBytes(texts_.front());
  }
  if (message.kind == ROOST_BODY_TEXT || isCollection(message)) {
    set(AMQP_BASIC_CONTENT_TYPE_FLAG, properties.content_type, isCollection(message) ? jsonType : textType, "");
  }
  // A content type of the sender's own choosing may not tell the kind.
  if (message.kind > ROOST_BODY_BYTES || message.kind == ROOST_BODY_EMPTY ||
      Message(message).properties().contains(passedProperties.front().name)) {
    addHeader(kindHeader, toString(Message(message).kind()));
  }
}

amqp_field_value_t AmqpMessage::convert(const Value& value) {
  switch (value.type()) {
    case ValueType::Bool: return {AMQP_FIELD_KIND_BOOLEAN, {.boolean = value.as<bool>()}};
    case ValueType::Int8: return {AMQP_FIELD_KIND_I8, {.i8 = value.as<std::int8_t>()}};
    case ValueType::Int16: return {AMQP_FIELD_KIND_I16, {.i16 = value.as<std::int16_t>()}};
    case ValueType::Int32: return {AMQP_FIELD_KIND_I32, {.i32 = value.as<std::int32_t>()}};
    case ValueType::Int64: return {AMQP_FIELD_KIND_I64, {.i64 = value.as<std::int64_t>()}};
    case ValueType::Float:
    case ValueType::Double:
      // RabbitMQ would close the connection.
      if (!std::isfinite(value.as<double>())) throw FormatError("RabbitMQ cannot carry an infinite or NaN property");
      if (value.type() == ValueType::Float) return {AMQP_FIELD_KIND_F32, {.f32 = value.as<float>()}};
      return {AMQP_FIELD_KIND_F64, {.f64 = value.as<double>()}};
    case ValueType::Char16: return convert(texts_.emplace_front(value.as<std::string>()));
    case ValueType::String: return {AMQP_FIELD_KIND_UTF8, {.bytes = amqpBytes(value.payload())}};
    case ValueType::Bytes: return {AMQP_FIELD_KIND_BYTES, {.bytes = amqpBytes(value.payload())}};
    case ValueType::Map: {
      std::vector<amqp_table_entry_t>& table = tables_.emplace_front();
      for (const Field& field : value.as<MapView>()) {
        table.push_back({shortString(field.name, "a name in a property"), convert(field.value)});
      }
      return {AMQP_FIELD_KIND_TABLE, {.table = {int(table.size()), table.data()}}};
    }
    case ValueType::List: {
      std::vector<amqp_field_value_t>& array = arrays_.emplace_front();
      for (const Value& item : value.as<ListView>()) array.push_back(convert(item));
      return {AMQP_FIELD_KIND_ARRAY, {.array = {int(array.size()), array.data()}}};
    }
    default: return {AMQP_FIELD_KIND_VOID, {}};
  }
}

roost_message AmqpReader::read(const amqp_message_t& source) {
  properties_.clear();
  texts_.clear();
  kind_ = {};
  const amqp_basic_properties_t& given = source.properties;
  const auto has = [&](amqp_flags_t flag) { return (given._flags & flag) != 0; };
  const auto text = [&](amqp_flags_t flag, amqp_bytes_t bytes) { return repaired(has(flag) ? textOf(bytes) : ""); };
  const bool transient = has(AMQP_BASIC_DELIVERY_MODE_FLAG) && given.delivery_mode == AMQP_DELIVERY_NONPERSISTENT;
  roost_message message{.size = sizeof message,
                        .priority = std::uint8_t(std::min<int>(
                            has(AMQP_BASIC_PRIORITY_FLAG) ? given.priority : defaultPriority, highestPriority)),
                        .flags = std::uint16_t(ROOST_HAS_PRIORITY | (transient ? ROOST_NON_PERSISTENT : 0)),
                        .delivery_count = 1,
                        .timestamp_ms = has(AMQP_BASIC_TIMESTAMP_FLAG) ? std::int64_t(given.timestamp * 1000) : 0,
                        .reply_to = replyDestination(view(text(AMQP_BASIC_REPLY_TO_FLAG, given.reply_to))),
                        .id = text(AMQP_BASIC_MESSAGE_ID_FLAG, given.message_id),
                        .correlation_id = text(AMQP_BASIC_CORRELATION_ID_FLAG, given.correlation_id),
                        .type = text(AMQP_BASIC_TYPE_FLAG, given.type),
                        .user = text(AMQP_BASIC_USER_ID_FLAG, given.user_id),
                        .body = borrow(textOf(source.body))};

  for (int index = 0; has(AMQP_BASIC_HEADERS_FLAG) && index < given.headers.num_entries; ++index) {
    const amqp_table_entry_t& entry = given.headers.entries[index];
    std::string collection;
    const Field header{view(repaired(textOf(entry.key))), valueOf(entry.value, 1, collection)};
    if (!takeHeader(header, message)) header.appendTo(properties_);
  }
  readBody(given, message);
  for (const PassedProperty& passed : passedProperties) {
    const std::string_view value = view(text(passed.flag, given.*passed.member));
    const bool isImplied = passed.flag == AMQP_BASIC_CONTENT_TYPE_FLAG && (value == textType || isCollection(message));
    if (!value.empty() && !isImplied) setField(properties_, passed.name, value);
  }
  message.properties = borrow(properties_);
  return message;
}

/// Returns false for an ordinary header, and for one whose value does not suit its name.
bool AmqpReader::takeHeader(const Field& header, roost_message& message) {
  const auto& [name, value] = header;
  if (value.isInteger()) {
    const auto number = value.as<std::int64_t>();
    const auto small = std::int32_t(std::clamp<std::int64_t>(number, -1, INT32_MAX));
    if (name == expirationHeader) {
      message.expiration_ms = std::max<std::int64_t>(number, 0);
    } else if (name == groupSequenceHeader) {
      message.group_sequence = small;
    } else if (name == deliveryCountHeader) {
      message.delivery_count = std::uint32_t(std::max(small, 0)) + 1;
    } else {
      return false;
    }
    return true;
  }
  if (value.type() != ValueType::String || value.payload().size() > UINT16_MAX) return false;
  if (name == groupHeader) {
    message.group = borrow(value.payload());
  } else if (name == openwire::dedupIdProperty) {
    message.dedup_id = borrow(value.payload());
  } else if (name == openwire::objectTypeProperty) {
    message.object_type = borrow(value.payload());
  } else if (name == kindHeader) {
    kind_ = value.payload();
  } else {
    return false;
  }
  return true;
}

/// A body that is not what it claims to be is given as bytes.
void AmqpReader::readBody(const amqp_basic_properties_t& properties, roost_message& message) {
  const std::string_view body = view(message.body);
  const std::string_view type =
      (properties._flags & AMQP_BASIC_CONTENT_TYPE_FLAG) != 0 ? textOf(properties.content_type) : "";
  const bool claimsText = kind_.empty() ? type.starts_with("text/") || type.starts_with(jsonType) : kind_ == "text";
  message.kind = ROOST_BODY_BYTES;
  if (claimsText && wire::isUtf8(body)) message.kind = ROOST_BODY_TEXT;
  if (kind_ == "object") message.kind = ROOST_BODY_OBJECT;
  if (kind_ == "empty" && body.empty()) message.kind = ROOST_BODY_EMPTY;
  if (kind_ != "map" && kind_ != "stream") return;
  try {
    const roost_message parsed = parser_.parseMessage(body);
    message.kind = parsed.kind;
    message.body = parsed.body;
  } catch (const FormatError&) {
    message.kind = ROOST_BODY_BYTES;
  }
}

roost_bytes AmqpReader::repaired(std::string_view text) {
  return borrow(wire::isUtf8(text) ? text : texts_.emplace_front(wire::repairUtf8(text)));
}

}  // namespace roost::providers
