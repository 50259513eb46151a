#include "wire/envelope.hpp"

#include <algorithm>

namespace roost::wire {
namespace {

struct Header {
  std::uint8_t kind;
  std::uint8_t priority;
  std::uint16_t flags;
  std::uint32_t present;  // one bit for each part of eachPart(), in its order
  std::int64_t timestampMs;
};
static_assert(sizeof(Header) == 16);

constexpr std::uint16_t storedFlags = ROOST_NON_PERSISTENT | ROOST_NULL_BODY;

template <class Length, class Raw>
struct Counted {
  Raw& bytes;
};

template <class Length, class Raw>
Counted<Length, Raw> counted(Raw& bytes) {
  return {bytes};
}

// The optional parts, in their stored order. New ones go at the end.
template <class Raw, class Visitor>
[[gnu::always_inline]] inline void eachPart(Raw& message, Visitor& visit) {
  visit(message.destination);
  visit(counted<std::uint16_t>(message.id));
  visit(message.expiration_ms);
  visit(message.delay_ms);
  visit(counted<std::uint16_t>(message.group));
  visit(message.group_sequence);
  visit(message.reply_to);
  visit(counted<std::uint16_t>(message.correlation_id));
  visit(counted<std::uint16_t>(message.type));
  visit(counted<std::uint16_t>(message.dedup_id));
  visit(counted<std::uint16_t>(message.user));
  visit(counted<std::uint16_t>(message.object_type));
  visit(message.original_destination);
  visit(counted<std::uint32_t>(message.properties));
}

struct Measurer {
  std::size_t size = sizeof(Header);

  void operator()(std::integral auto number) { size += number != 0 ? sizeof number : 0; }
  void operator()(const roost_destination& destination) {
    if (destination.kind != ROOST_NO_DESTINATION) add<std::uint16_t>(destination.name, 1);
  }
  template <class Length>
  void operator()(Counted<Length, const roost_bytes> part) {
    if (part.bytes.size != 0) add<Length>(part.bytes, 0);
  }
  template <class Length>
  void add(roost_bytes bytes, std::size_t extra) {
    if (!std::in_range<Length>(bytes.size)) throw FormatError("a message header is longer than 65,535 bytes");
    size += extra + sizeof(Length) + bytes.size;
  }
};

struct Writer {
  char* at;
  std::uint32_t present = 0;
  std::uint32_t bit = 1;

  bool include(bool wanted) {
    if (wanted) present |= bit;
    bit <<= 1;
    return wanted;
  }
  void put(std::integral auto number) {
    std::memcpy(at, &number, sizeof number);
    at += sizeof number;
  }
  void put(roost_bytes bytes) { at = std::copy_n(bytes.data, bytes.size, at); }

  void operator()(std::integral auto number) {
    if (include(number != 0)) put(number);
  }
  void operator()(const roost_destination& destination) {
    if (!include(destination.kind != ROOST_NO_DESTINATION)) return;
    put(static_cast<std::uint8_t>(destination.kind));
    put(static_cast<std::uint16_t>(destination.name.size));
    put(destination.name);
  }
  template <class Length>
  void operator()(Counted<Length, const roost_bytes> part) {
    if (!include(part.bytes.size != 0)) return;
    put(static_cast<Length>(part.bytes.size));
    put(part.bytes);
  }
};

struct Reader {
  std::string_view rest;
  std::uint32_t present;

  bool included() { return (std::exchange(present, present >> 1) & 1) != 0; }
  template <class Length>
  [[gnu::always_inline]] roost_bytes bytes() {
    return detail::borrow(detail::take(rest, detail::take<Length>(rest)));
  }

  template <std::integral Number>
  [[gnu::always_inline]] void operator()(Number& number) {
    number = included() ? detail::take<Number>(rest) : 0;
  }
  [[gnu::always_inline]] void operator()(roost_destination& destination) {
    destination = {};
    if (!included()) return;
    destination.kind = detail::take<std::uint8_t>(rest);
    if (destination.kind < ROOST_QUEUE || destination.kind > ROOST_TEMPORARY_TOPIC) {
      throw FormatError("a destination is of an unknown kind");
    }
    destination.name = bytes<std::uint16_t>();
  }
  template <class Length>
  [[gnu::always_inline]] void operator()(Counted<Length, roost_bytes> part) {
    part.bytes = included() ? bytes<Length>() : roost_bytes{};
  }
};

void checkValue(const Value& value, int depth) {
  if (value.type() != ValueType::Map && value.type() != ValueType::List) return;
  if (depth > maxNesting) throw FormatError("maps and lists nest more than " + std::to_string(maxNesting) + " deep");
  if (value.type() == ValueType::Map) {
    for (const Field& field : MapView(value.payload())) checkValue(field.value, depth + 1);
  } else {
    for (const Value& item : ListView(value.payload())) checkValue(item, depth + 1);
  }
}

}  // namespace

void stamp(roost_message& message, Timestamp now) {
  constexpr std::int64_t longestMs = longestDuration.count();
  message.timestamp_ms = now.time_since_epoch().count();
  if ((message.flags & ROOST_HAS_PRIORITY) == 0) message.priority = defaultPriority;
  message.delay_ms = std::clamp<std::int64_t>(message.delay_ms, 0, longestMs);
  if (message.time_to_live_ms > 0) {
    message.expiration_ms = message.timestamp_ms + message.delay_ms + std::min(message.time_to_live_ms, longestMs);
  }
}

std::size_t envelopeSize(const roost_message& message) {
  Measurer measurer;
  eachPart(message, measurer);
  return measurer.size + message.body.size;
}

void writeEnvelope(const roost_message& message, char* output) {
  Writer writer{output + sizeof(Header)};
  eachPart(message, writer);
  writer.put(message.body);
  const Header header{message.kind, message.priority, static_cast<std::uint16_t>(message.flags & storedFlags),
                      writer.present, message.timestamp_ms};
  std::memcpy(output, &header, sizeof header);
}

void appendEnvelope(const roost_message& message, std::string& output) {
  const std::size_t start = output.size();
  output.resize_and_overwrite(start + envelopeSize(message), [&](char* bytes, std::size_t size) {
    writeEnvelope(message, bytes + start);
    return size;
  });
}

std::string makeEnvelope(const roost_message& message) {
  std::string envelope;
  appendEnvelope(message, envelope);
  return envelope;
}

roost_message readEnvelope(std::string_view envelope) {
  const auto header = detail::take<Header>(envelope);
  if (header.kind > ROOST_BODY_OBJECT) throw FormatError("a message's body is of an unknown kind");
  if (header.priority > highestPriority) throw FormatError("a message's priority is above 9");
  roost_message message;  // every member is set below; zeroing it first shows in profiles
  message.size = sizeof message;
  message.kind = header.kind;
  message.priority = header.priority;
  message.flags = (header.flags & storedFlags) | ROOST_HAS_PRIORITY;
  message.delivery_count = 0;
  message.timestamp_ms = header.timestampMs;
  message.time_to_live_ms = 0;
  Reader reader{envelope, header.present};
  eachPart(message, reader);
  if (reader.present != 0) throw FormatError("a message has an unknown header");
  message.body = detail::borrow(reader.rest);
  return message;
}

void checkCollections(const roost_message& message) {
  if (message.properties.size != 0) checkValue({ValueType::Map, detail::view(message.properties)}, 1);
  if (message.kind == ROOST_BODY_MAP) checkValue({ValueType::Map, detail::view(message.body)}, 1);
  if (message.kind == ROOST_BODY_STREAM) checkValue({ValueType::List, detail::view(message.body)}, 1);
}

}  // namespace roost::wire
