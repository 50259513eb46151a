#include "openwire/conversion.hpp"

#include "openwire/big_endian.hpp"
#include "openwire/inflate.hpp"
#include "openwire/modified_utf8.hpp"
#include "openwire/primitives.hpp"
#include "wire/utf8.hpp"

#include <roost/message.hpp>

#include <algorithm>

namespace roost::openwire {
namespace {

using detail::borrow;
using detail::view;

// In the order of the ROOST_BODY_ constants.
constexpr std::array typeOfKind{Message::Type::Empty, Message::Type::Text,   Message::Type::Bytes,
                                Message::Type::Map,   Message::Type::Stream, Message::Type::Object};

// Removes ":123" from the end of `id`, if formatting the number gives the same digits again.
bool takeLastNumber(std::string_view& id, std::int64_t& number) {
  constexpr std::size_t mostDigits = std::numeric_limits<std::int64_t>::digits10 + 1;
  std::size_t start = id.size();
  std::uint64_t sum = 0;
  for (std::uint64_t place = 1; start > 0 && id[start - 1] >= '0' && id[start - 1] <= '9'; place *= 10) {
    sum += place * std::uint64_t(id[--start] - '0');
  }
  const std::size_t digits = id.size() - start;
  if (digits == 0 || digits > mostDigits || !std::in_range<std::int64_t>(sum)) return false;
  if (start < 2 || id[start - 1] != ':' || (digits > 1 && id[start] == '0')) return false;
  number = std::int64_t(sum);
  id.remove_suffix(digits + 1);
  return true;
}

std::int64_t readDelay(const Field& field) {
  constexpr std::int64_t longestMs = std::chrono::duration_cast<Duration>(std::chrono::years(1000)).count();
  const auto delayMs = field.value.as<std::int64_t>();
  if (delayMs < 0 || delayMs > longestMs) throw FormatError("a delay is from 0 to 1000 years, in milliseconds");
  return delayMs;
}

// Moves a property that stands for a header into that header. Returns false for an ordinary property.
bool takeHeader(const Field& field, bool scheduling, roost_message& message) {
  if (field.name == dedupIdProperty) {
    message.dedup_id = borrow(field.value.as<std::string_view>());
  } else if (field.name == objectTypeProperty) {
    message.object_type = borrow(field.value.as<std::string_view>());
  } else if (field.name == delayProperty && scheduling) {
    message.delay_ms = readDelay(field);
  } else {
    return false;
  }
  return true;
}

bool asksToRepeat(const Field& field) {
  if (field.name == "AMQ_SCHEDULED_CRON") return !field.value.as<std::string>().empty();
  return field.name == "AMQ_SCHEDULED_REPEAT" && field.value.as<std::int64_t>() != 0;
}

// Appends the ordinary properties to `kept`.
void splitProperties(MapView all, bool scheduling, roost_message& message, std::string& kept) {
  for (const Field& field : all) {
    try {
      if (scheduling && !field.value.isNull() && asksToRepeat(field)) {
        throw FormatError("Roost has no cron or repeating schedules; AMQ_SCHEDULED_DELAY works");
      }
      if (field.value.isNull() || !takeHeader(field, scheduling, message)) field.appendTo(kept);
    } catch (const FormatError& error) {
      throw FormatError("property " + std::string(field.name) + ": " + error.what());
    }
  }
}

void requireText(std::string_view text, const char* what) {
  if (!wire::isUtf8(text)) throw FormatError(std::string(what) + " is not UTF-8");
}

void requireText(const Value& value, const char* what);

void requireText(const Field& field, const char* what) {
  requireText(field.name, what);
  requireText(field.value, what);
}

void requireText(const Value& value, const char* what) {
  if (value.type() == ValueType::String) requireText(value.payload(), what);
  if (value.type() == ValueType::Map) {
    for (const Field& field : value.as<MapView>()) requireText(field, what);
  } else if (value.type() == ValueType::List) {
    for (const Value& item : value.as<ListView>()) requireText(item, what);
  }
}

// Encoding would replace the bytes that are not text. A sender can still be told instead.
void requireText(const roost_message& message) {
  for (const roost_bytes header : {message.destination.name, message.reply_to.name, message.correlation_id,
                                   message.type, message.group, message.dedup_id, message.object_type}) {
    if (header.size != 0) requireText(view(header), "a header");
  }
  requireText(Value(ValueType::Map, view(message.properties)), "a property");
  switch (message.kind) {
    case ROOST_BODY_TEXT: return requireText(view(message.body), "the body of a text message");
    case ROOST_BODY_MAP: return requireText(Value(ValueType::Map, view(message.body)), "a string in the map");
    case ROOST_BODY_STREAM: return requireText(Value(ValueType::List, view(message.body)), "a string in the stream");
    default: return;
  }
}

std::string_view decompress(const Message& message, std::size_t maxBodyBytes, std::string& plain) {
  const auto refuseSize = [&] {
    return FormatError("a compressed body inflates to more than the limit of " + std::to_string(maxBodyBytes) +
                       " bytes");
  };
  std::string_view content = *message.content;
  if (message.type == Message::Type::Bytes) {
    // The stream may hold more than the stated size: Java compresses its spare buffer space too.
    const std::size_t size = takeNumber<std::uint32_t>(content);
    if (size > maxBodyBytes) throw refuseSize();
    inflateUpTo(content, size, plain);
    if (plain.size() < size) throw FormatError("a compressed body is shorter than it says");
    return plain;
  }
  const std::size_t limit = maxBodyBytes + (message.type == Message::Type::Text ? sizeof(std::int32_t) : 0);
  inflateUpTo(content, limit + 1, plain);
  if (plain.size() > limit) throw refuseSize();
  return plain;
}

}  // namespace

MessageId parseMessageId(std::string_view id) {
  MessageId parsed;
  std::string_view rest = id;
  if (takeLastNumber(rest, parsed.producerSequence) && takeLastNumber(rest, parsed.producer.value) &&
      takeLastNumber(rest, parsed.producer.session)) {
    parsed.producer.connection = rest;
    return parsed;
  }
  // Java compares ids by producer and sequence, so the producer has to be as unique as the id.
  return {.textView = id, .producer = {.connection = id}};
}

std::string_view formatMessageId(const MessageId& id, std::string& text) {
  if (!id.textView.empty() || id.producer.connection.empty()) return id.textView;
  std::array<char, 3 * 21> numbers;
  char* end = numbers.data();
  for (const std::int64_t number : {id.producer.session, id.producer.value, id.producerSequence}) {
    *end++ = ':';
    end = std::to_chars(end, end + 20, number).ptr;
  }
  return text.append(id.producer.connection).append(numbers.data(), std::size_t(end - numbers.data()));
}

roost_message MessageConverter::fromSend(const Message& message) {
  roost_message result = read(message, true);
  // ActiveMQ starts a delayed message's time to live when it is due.
  if (result.expiration_ms > 0 &&
      __builtin_add_overflow(result.expiration_ms, result.delay_ms, &result.expiration_ms)) {
    result.expiration_ms = 0;
  }
  return result;
}

roost_message MessageConverter::fromDispatch(const MessageDispatch& dispatch) {
  roost_message result = read(dispatch.message.value(), false);
  result.delivery_count = static_cast<std::uint32_t>(std::max(dispatch.redeliveryCounter, 0)) + 1;
  if (result.delivery_count > 1) result.flags |= ROOST_REDELIVERED;
  return result;
}

MessageDispatch MessageConverter::toDispatch(const roost_message& message) {
  MessageDispatch dispatch;
  dispatch.destination = message.destination;
  write(message, 0, dispatch.message.emplace(Defaults<Message>()));
  dispatch.redeliveryCounter = static_cast<std::int32_t>(std::max(message.delivery_count, 1U) - 1);
  dispatch.message->redeliveryCounter = dispatch.redeliveryCounter;
  return dispatch;
}

Message MessageConverter::toSend(const roost_message& message) {
  Message result;
  write(message, message.delay_ms, result);  // first, as it bounds the nesting
  requireText(message);
  return result;
}

roost_message MessageConverter::read(const Message& message, bool scheduling) {
  scratch_.reset();
  roost_message result{
      .size = sizeof result,
      .priority = static_cast<std::uint8_t>(std::clamp<int>(message.priority, 0, highestPriority)),
      .flags = static_cast<std::uint16_t>(ROOST_HAS_PRIORITY | (message.persistent ? 0 : ROOST_NON_PERSISTENT)),
      .group_sequence = message.groupSequence,
      .timestamp_ms = message.timestampMs,
      .expiration_ms = std::max<std::int64_t>(message.expirationMs, 0),
      .destination = message.destination,
      .reply_to = message.replyTo,
      .original_destination = message.originalDestination,
      .id = borrow(formatMessageId(message.messageId, scratch_.next())),
      .correlation_id = borrow(message.correlationId),
      .type = borrow(message.jmsType),
      .group = borrow(message.group),
      .user = borrow(message.user),
  };
  if (!message.properties.empty()) {
    std::string& all = scratch_.next();
    readPrimitiveMap(message.properties, all);
    result.properties = borrow(all);
    // Few messages have a special property, and searching the bytes is quicker than walking the fields.
    if (all.contains("roost") || all.contains("AMQ_SCHEDULED_")) {
      std::string& kept = scratch_.next();
      splitProperties(MapView(all), scheduling, result, kept);
      result.properties = borrow(kept);
    }
  }
  readBody(message, result);
  return result;
}

void MessageConverter::readBody(const Message& message, roost_message& result) {
  const auto* const type = std::ranges::find(typeOfKind, message.type);
  if (type == typeOfKind.end()) throw FormatError("Roost does not carry blob messages; send the bytes themselves");
  result.kind = static_cast<std::uint8_t>(type - typeOfKind.begin());

  std::string_view content = message.content.value_or("");
  if (message.compressed && !content.empty()) content = decompress(message, maxBodyBytes_, scratch_.next());
  switch (result.kind) {
    case ROOST_BODY_TEXT:
      if (content.empty() || content.starts_with("\xFF\xFF\xFF\xFF")) {
        result.flags |= ROOST_NULL_BODY;
      } else {
        result.body = borrow(fromModifiedUtf8(takeCounted<std::uint32_t>(content), scratch_.next()));
      }
      break;
    case ROOST_BODY_OBJECT:
      if (!message.content) result.flags |= ROOST_NULL_BODY;
      [[fallthrough]];
    case ROOST_BODY_BYTES: result.body = borrow(content); break;
    case ROOST_BODY_MAP:
    case ROOST_BODY_STREAM: {
      std::string& collection = scratch_.next();
      result.kind == ROOST_BODY_MAP ? readPrimitiveMap(content, collection) : readStream(content, collection);
      result.body = borrow(collection);
      break;
    }
    default: break;
  }
}

void MessageConverter::write(const roost_message& message, std::int64_t delayMs, Message& result) {
  scratch_.reset();
  result.messageId = parseMessageId(view(message.id));
  result.producerId = result.messageId.producer;
  result.destination = message.destination;
  result.originalDestination = message.original_destination;
  result.group = view(message.group);
  result.groupSequence = message.group_sequence;
  result.correlationId = view(message.correlation_id);
  result.persistent = (message.flags & ROOST_NON_PERSISTENT) == 0;
  result.expirationMs = message.expiration_ms == 0 ? 0 : std::max<std::int64_t>(message.expiration_ms - delayMs, 1);
  result.priority = static_cast<std::int8_t>(message.priority);
  result.replyTo = message.reply_to;
  result.timestampMs = message.timestamp_ms;
  result.jmsType = view(message.type);
  result.user = view(message.user);

  std::string_view properties = view(message.properties);
  if (delayMs != 0 || message.dedup_id.size != 0 || message.object_type.size != 0) {
    std::string& all = scratch_.next().assign(properties);
    if (delayMs != 0) setField(all, delayProperty, delayMs);
    if (message.dedup_id.size != 0) setField(all, dedupIdProperty, view(message.dedup_id));
    if (message.object_type.size != 0) setField(all, objectTypeProperty, view(message.object_type));
    properties = all;
  }
  if (!properties.empty()) {
    std::string& encoded = scratch_.next();
    writePrimitiveMap(MapView(properties), encoded);
    result.properties = encoded;
  }
  writeBody(message, result);
}

void MessageConverter::writeBody(const roost_message& message, Message& result) {
  result.type = typeOfKind.at(message.kind);
  const std::string_view body = view(message.body);
  if ((message.flags & ROOST_NULL_BODY) != 0) return;
  switch (message.kind) {
    case ROOST_BODY_TEXT:
      result.content = toModifiedUtf8(body, scratch_.next());
      result.contentNeedsCount = true;
      break;
    case ROOST_BODY_BYTES:
    case ROOST_BODY_OBJECT: result.content = body; break;
    case ROOST_BODY_MAP:
    case ROOST_BODY_STREAM: {
      if (body.empty()) break;
      std::string& encoded = scratch_.next();
      message.kind == ROOST_BODY_MAP ? writePrimitiveMap(MapView(body), encoded) : writeStream(ListView(body), encoded);
      result.content = encoded;
      break;
    }
    default: break;
  }
}

}  // namespace roost::openwire
