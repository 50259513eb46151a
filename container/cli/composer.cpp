#include "cli/composer.hpp"

#include "wire/utf8.hpp"

namespace roost::cli {
namespace {

Value typed(std::string_view type, const Value& text) {
  if (type == "string") return text;
  if (type == "byte") return text.as<std::int8_t>();
  if (type == "short") return text.as<std::int16_t>();
  if (type == "int") return text.as<std::int32_t>();
  if (type == "long") return text.as<std::int64_t>();
  if (type == "float") return text.as<float>();
  if (type == "double") return text.as<double>();
  if (type != "boolean" && type != "bool") {
    throw FormatError("the types are string, boolean, byte, short, int, long, float and double");
  }
  if (text.payload() != "true" && text.payload() != "false") throw FormatError("a boolean is true or false");
  return text.as<bool>();
}

void addProperty(std::string_view given, OutgoingMessage& message) {
  try {
    const std::size_t equals = given.find('=');
    if (equals == std::string_view::npos) throw FormatError("write NAME=VALUE or NAME:TYPE=VALUE");
    const std::string_view key = given.substr(0, equals);
    const std::size_t colon = key.rfind(':');
    const std::string_view type = colon == std::string_view::npos ? "string" : key.substr(colon + 1);
    message.property(key.substr(0, colon), typed(type, given.substr(equals + 1)));
  } catch (const std::exception& error) {
    throw std::invalid_argument("--property " + std::string(given) + ": " + error.what());
  }
}

}  // namespace

Composer::Composer(const Invocation& invocation, Input input)
    : input_(input),
      newIds_(invocation.has("--new-ids")),
      asBytes_(invocation.has("--bytes")),
      mayBeBytes_(invocation.has("--file")),
      hasPriority_(invocation.has("--priority")),
      hasTimeToLive_(invocation.has("--ttl")) {
  if (input == Input::Json && asBytes_) throw std::invalid_argument("--bytes does not go with --json, which has kinds");
  for (const std::string& property : invocation.list("--property")) addProperty(property, options_);
  options_.group(invocation.text("--group"))
      .correlationId(invocation.text("--correlation-id"))
      .type(invocation.text("--type"))
      .dedupId(invocation.text("--dedup-id"))
      .persistent(!invocation.has("--non-persistent"))
      .priority(int(invocation.number("--priority", 0, highestPriority).value_or(defaultPriority)))
      .timeToLive(invocation.duration("--ttl").value_or(Duration::zero()))
      .delay(invocation.duration("--delay").value_or(Duration::zero()));
  if (invocation.has("--reply-to")) options_.replyTo(Destination::parse(invocation.text("--reply-to")));
}

roost_message Composer::compose(std::string_view input, std::uint64_t ordinal) {
  roost_message message = options_.raw();
  // One id for all would drop every message but the first.
  if (const roost_bytes stem = message.dedup_id; stem.size != 0 && ordinal != 0) {
    dedupId_.assign(detail::view(stem)).append("-").append(std::to_string(ordinal));
    message.dedup_id = detail::borrow(dedupId_);
  }
  if (input_ == Input::Json) return overlay(parser_.parseMessage(input), message);
  message.kind = asBytes_ || (mayBeBytes_ && !wire::isUtf8(input)) ? ROOST_BODY_BYTES : ROOST_BODY_TEXT;
  message.body = detail::borrow(input);
  return message;
}

roost_message Composer::overlay(roost_message message, const roost_message& options) {
  for (const auto header :
       {&roost_message::group, &roost_message::correlation_id, &roost_message::type, &roost_message::dedup_id}) {
    if ((options.*header).size != 0) message.*header = options.*header;
  }
  if (options.reply_to.kind != ROOST_NO_DESTINATION) message.reply_to = options.reply_to;
  if (hasPriority_) message.priority = options.priority;
  if (hasTimeToLive_) message.expiration_ms = 0;
  message.flags |= options.flags;
  message.time_to_live_ms = options.time_to_live_ms;
  message.delay_ms = options.delay_ms;
  if (newIds_) {
    message.id = {};
    message.timestamp_ms = 0;
  }
  if (options.properties.size != 0) {
    properties_ = detail::view(message.properties);
    for (const Field& field : Message(options).properties()) setField(properties_, field.name, field.value);
    message.properties = detail::borrow(properties_);
  }
  return message;
}

}  // namespace roost::cli
