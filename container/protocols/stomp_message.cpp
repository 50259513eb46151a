#include "protocols/stomp_message.hpp"

#include "openwire/conversion.hpp"
#include "wire/utf8.hpp"

#include <algorithm>

namespace roost::protocols::stomp {
namespace {

using detail::borrow;
using detail::view;
using openwire::dedupIdProperty;
using openwire::delayProperty;

constexpr std::int64_t latestMs = longestDuration.count();
constexpr std::string_view mapTransformation = "jms-map-json";
constexpr std::string_view streamTransformation = "jms-stream-json";

// By destination kind.
constexpr std::array<std::string_view, 5> prefixes{"", "/queue/", "/topic/", "/remote-temp-queue/",
                                                   "/remote-temp-topic/"};

/// The headers that have a meaning of their own, and so neither become properties nor can be forged by one.
bool isReserved(std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>({"destination",
                                                          "content-length",
                                                          "receipt",
                                                          "transaction",
                                                          "persistent",
                                                          "priority",
                                                          "expires",
                                                          "timestamp",
                                                          "correlation-id",
                                                          "type",
                                                          "message-id",
                                                          "subscription",
                                                          "ack",
                                                          "redelivered",
                                                          "browser",
                                                          "original-destination",
                                                          "amq-msg-type",
                                                          "JMSXGroupID",
                                                          "JMSXGroupSeq",
                                                          "JMSXUserID",
                                                          "JMSXDeliveryCount",
                                                          delayProperty,
                                                          dedupIdProperty});
  return name.empty() || std::ranges::contains(names, name);
}

bool isCollection(const roost_message& message) {
  return message.kind == ROOST_BODY_MAP || message.kind == ROOST_BODY_STREAM;
}

bool namesDestination(std::string_view text) {
  const auto starts = [&](std::string_view prefix) { return !prefix.empty() && text.starts_with(prefix); };
  return std::ranges::any_of(prefixes, starts) || starts("/temp-queue/") || starts("/temp-topic/");
}

/// A scalar as its text; anything else as JSON.
std::string textOf(const Value& value) {
  if (value.type() < ValueType::Bytes) return value.as<std::string>();
  std::string list;
  value.appendTo(list);
  std::string text;
  json::appendCollection({.kind = ROOST_BODY_STREAM, .body = borrow(list)}, text);
  const std::size_t wrapping = value.type() == ValueType::Bytes ? 2 : 1;  // the list's brackets, and base64's quotes
  return text.substr(wrapping, text.size() - 2 * wrapping);
}

}  // namespace

roost_destination Translator::readMember(std::string_view text) {
  for (std::uint32_t kind = ROOST_QUEUE; kind < prefixes.size(); ++kind) {
    if (text.starts_with(prefixes[kind])) return {kind, borrow(text.substr(prefixes[kind].size()))};
  }
  if (!namesDestination(text)) {
    if (text.starts_with('/') || text.contains("://")) {
      throw FormatError(quote(text) + " is not a destination: write /queue/NAME or /topic/NAME");
    }
    return {ROOST_QUEUE, borrow(text)};
  }
  auto found = temporaries_.find(text);
  if (found == temporaries_.end()) {
    const Destination made(
        text.starts_with("/temp-queue/") ? DestinationKind::TemporaryQueue : DestinationKind::TemporaryTopic,
        connectionId_ + ':' + std::to_string(temporaries_.size() + 1));
    createTemporary_(made);
    temporaryNames_.emplace(made.name(), text);
    found = temporaries_.emplace(text, made).first;
  }
  return found->second.raw();
}

roost_destination Translator::readDestination(std::string_view text, std::string& storage) {
  const roost_destination first = readMember(trim(takeUntil(text, ',')));
  if (text.empty()) return first;
  storage = view(first.name);
  while (!text.empty()) {
    const std::string_view name = trim(takeUntil(text, ','));
    const roost_destination member = readMember(name);
    const bool differs = namesDestination(name) && member.kind != first.kind;
    storage.append(",").append(differs ? detail::destinationSchemes[member.kind] : "").append(view(member.name));
  }
  return {first.kind, borrow(storage)};
}

Destination Translator::readDestination(std::string_view text) {
  return Destination(readDestination(text, destination_));
}

roost_message Translator::readBody(const Frame& frame) {
  const std::string_view transformation = frame.get("transformation");
  if (transformation == mapTransformation || transformation == streamTransformation) {
    if (!parser_) parser_ = std::make_unique<json::MessageParser>();
    return parser_->parseCollection(frame.body);
  }
  const std::string_view kind = frame.find("amq-msg-type").value_or(frame.find("content-length") ? "bytes" : "text");
  if (kind == "bytes") return {.kind = ROOST_BODY_BYTES, .body = borrow(frame.body)};
  if (kind != "text") throw FormatError("amq-msg-type must be text or bytes, not " + quote(kind));
  if (!wire::isUtf8(frame.body)) throw FormatError("a text body is not UTF-8; give content-length to send bytes");
  return {.kind = ROOST_BODY_TEXT, .body = borrow(frame.body)};
}

void Translator::readProperties(const Frame& frame, roost_message& message) {
  properties_.clear();
  for (const auto& [name, value] : frame.headers) {
    if (name == "reply-to" && namesDestination(value)) {
      message.reply_to = readDestination(value, replyTo_);
    } else if (name == "AMQ_SCHEDULED_CRON" || name == "AMQ_SCHEDULED_REPEAT" || name == "AMQ_SCHEDULED_PERIOD") {
      if (value.empty() || value == "0") continue;
      throw FormatError("Roost has no cron or repeating schedules (" + std::string(name) + "); use " +
                        std::string(delayProperty));
    } else if (!isReserved(name) && !(name == "transformation" && isCollection(message))) {
      Field{name, value}.appendTo(properties_);
    }
  }
  message.properties = borrow(properties_);
}

roost_message Translator::readSend(const Frame& frame, Timestamp now) {
  roost_message message = readBody(frame);
  message.size = sizeof message;
  message.destination = readDestination(frame.require("destination"), destination_);
  message.flags = ROOST_HAS_PRIORITY | (frame.flag("persistent").value_or(true) ? 0 : ROOST_NON_PERSISTENT);
  message.priority = static_cast<std::uint8_t>(frame.number("priority", 0, highestPriority).value_or(defaultPriority));
  message.timestamp_ms = frame.number("timestamp", 0, latestMs).value_or(now.time_since_epoch().count());
  message.delay_ms = frame.number(delayProperty, 0, latestMs).value_or(0);
  message.expiration_ms = frame.number("expires", 0, INT64_MAX).value_or(0);
  if (message.expiration_ms != 0) message.expiration_ms = std::min(message.expiration_ms, latestMs) + message.delay_ms;
  message.correlation_id = borrow(frame.get("correlation-id"));
  message.type = borrow(frame.get("type"));
  message.group = borrow(frame.get("JMSXGroupID"));
  message.group_sequence = static_cast<std::int32_t>(frame.number("JMSXGroupSeq", INT32_MIN, INT32_MAX).value_or(0));
  message.dedup_id = borrow(frame.get(dedupIdProperty));
  message.id = borrow(id_.assign(connectionId_).append(":1:1:").append(std::to_string(++lastMessage_)));
  readProperties(frame, message);
  return message;
}

std::string_view Translator::spell(const roost_destination& destination) {
  if (destination.kind >= ROOST_TEMPORARY_QUEUE) {
    if (const auto own = temporaryNames_.find(view(destination.name)); own != temporaryNames_.end()) return own->second;
  }
  spelling_.clear();
  for (std::string_view members = view(destination.name); !members.empty();) {
    std::string_view name = takeUntil(members, ',');
    const auto& schemes = detail::destinationSchemes;
    const auto* scheme =
        std::find_if(schemes.begin() + 1, schemes.end(), [&](auto is) { return name.starts_with(is); });
    if (scheme != schemes.end()) name.remove_prefix(scheme->size());
    spelling_.append(prefixes[scheme != schemes.end() ? scheme - schemes.begin() : destination.kind]).append(name);
    if (!members.empty()) spelling_ += ',';
  }
  return spelling_;
}

void Translator::writeProperties(const roost_message& message, FrameWriter& frame) {
  for (const auto& [name, value] : Message(message).properties()) {
    const bool taken = (name == "reply-to" && message.reply_to.kind != ROOST_NO_DESTINATION) ||
                       ((name == "content-type" || name == "transformation") && isCollection(message));
    if (taken || value.isNull() || isReserved(name)) continue;
    value.type() == ValueType::String ? frame.header(name, value.payload()) : frame.header(name, textOf(value));
  }
}

void Translator::writeMessage(const roost_message& message, FrameWriter& frame) {
  frame.header("destination", spell(message.destination)).header("message-id", view(message.id));
  frame.header("expires", message.expiration_ms).header("priority", message.priority);
  frame.header("timestamp", message.timestamp_ms);
  if (Message(message).persistent()) frame.header("persistent", "true");
  if (Message(message).redelivered()) {
    frame.header("redelivered", "true").header("JMSXDeliveryCount", message.delivery_count);
  }
  frame.headerIfSet("correlation-id", view(message.correlation_id)).headerIfSet("type", view(message.type));
  frame.headerIfSet("reply-to", spell(message.reply_to));
  frame.headerIfSet("original-destination", spell(message.original_destination));
  frame.headerIfSet("JMSXGroupID", view(message.group)).headerIfSet("JMSXUserID", view(message.user));
  if (message.group_sequence != 0) frame.header("JMSXGroupSeq", message.group_sequence);
  frame.headerIfSet(dedupIdProperty, view(message.dedup_id));
  frame.headerIfSet(openwire::objectTypeProperty, view(message.object_type));
  writeProperties(message, frame);

  const std::string_view body = view(message.body);
  if (isCollection(message)) {
    std::string text;
    json::appendCollection(message, text);
    frame.header("transformation", message.kind == ROOST_BODY_MAP ? mapTransformation : streamTransformation);
    return frame.header("content-type", "application/json").finish(text);
  }
  // Clients take a body with a length for bytes, so text has one only where it must.
  const bool isText = message.kind == ROOST_BODY_TEXT || message.kind == ROOST_BODY_EMPTY;
  if (!isText || body.contains('\0')) {
    frame.header("content-length", static_cast<std::int64_t>(body.size()));
    if (isText) frame.header("amq-msg-type", "text");
  }
  frame.finish(body);
}

}  // namespace roost::protocols::stomp
