#include "openwire/conversion.hpp"
#include "openwire/modified_utf8.hpp"
#include "openwire/negotiation.hpp"
#include "openwire/primitives.hpp"
#include "wire/envelope.hpp"

#include <roost/outgoing_message.hpp>

#include <gtest/gtest.h>
#include <zlib.h>

#include <random>

namespace roost::openwire {
namespace {

using namespace std::literals;

std::string frameOf(const Command& command, int version = newestVersion) {
  std::string frame;
  encode(command, version, frame);
  return frame;
}

std::string deflated(std::string_view plain) {
  std::string packed(compressBound(plain.size()), '\0');
  uLongf size = packed.size();
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(plain.data()), plain.size());
  return packed.substr(0, size);
}

const OutgoingMessage order = mapMessage({{"item", "\xF0\x9F\x90\x94"}, {"count", 2}, {"price", 1.5F}})
                                  .property("urgent", true)
                                  .correlationId("a\0b"sv)
                                  .replyTo(topic("answers"))
                                  .dedupId("once")
                                  .delay(5s)
                                  .timeToLive(1min);

roost_message stamped(std::string_view id) {
  roost_message message = order.raw();
  message.id = detail::borrow(id);
  message.destination = {ROOST_QUEUE, detail::borrow("orders")};
  wire::stamp(message, Timestamp(1000s));
  return message;
}

TEST(Frames, MatchTheProtocolByteForByte) {
  EXPECT_EQ(frameOf(KeepAliveInfo{}), "\0\0\0\x06\x0A\0\0\0\0\0"sv);
  EXPECT_EQ(frameOf(Response{.correlationId = 1}), "\0\0\0\x0A\x1E\0\0\0\0\0\0\0\0\x01"sv);
  EXPECT_EQ(frameOf(SessionInfo{{3}, {"c", 1}}), "\0\0\0\x14\x04\0\0\0\x03\0\x01\x79\x01\0\1c\0\0\0\0\0\0\0\x01"sv);
}

TEST(Frames, AreMeasuredBeforeTheyArrive) {
  EXPECT_EQ(frameSize("\0\0\x01"sv, 100), 0U);
  EXPECT_EQ(frameSize("\0\0\0\x64"sv, 100), 104U);
  for (const auto length : {"\0\0\0\x65"sv, "\0\0\0\0"sv, "\xFF\xFF\xFF\xFF"sv}) {
    EXPECT_THROW(frameSize(length, 100), FormatError);
  }
}

TEST(Frames, OfEveryCommandReadBackInEveryVersion) {
  const auto check = [](const Command& command) {
    for (int version = oldestVersion; version <= newestVersion; ++version) {
      const std::string frame = frameOf(command, version);
      Decoder decoder;
      EXPECT_EQ(frameOf(decoder.decode(frame, version), version), frame) << command.index();
    }
  };
  [&]<class... Types>(std::variant<Types...>) { (check(Types{}), ...); }(Command());
  check(MessageAck{
      .transactionId = XaTransactionId{1, "g", "b"}, .last = parseMessageId("c:1:2:3"), .poisonCause = {"a"}});
  check(Message{.type = Message::Type::Blob, .advisory = DestinationInfo{.remove = true}});
}

TEST(Frames, AFieldTooLongLeavesTheOutputAsItWas) {
  std::string output = "before";
  const std::string text(70'000, 'x');
  EXPECT_THROW(encode(Message{.content = text, .user = text}, newestVersion, output), FormatError);
  EXPECT_EQ(output, "before");
}

TEST(Frames, NestedTooDeepAreRefused) {
  std::string body = "\x06\0\0\0\0\0\0\0"s;  // a ProducerInfo, up to its array of objects
  for (int depth = 0; depth < 100; ++depth) body += "\1\0\1\1\x06\0\0\0\0\0\0\0"sv;
  const std::string frame = "\0\0"s + char(body.size() >> 8) + char(body.size()) + body;
  try {
    Decoder().decode(frame, newestVersion);
    FAIL();
  } catch (const FormatError& error) {
    EXPECT_STREQ(error.what(), "OpenWire objects are nested more than 8 deep");
  }
}

TEST(Frames, WhenDamagedAreRefusedOrGiveAWellFormedMessage) {
  MessageConverter converter(1 << 20);
  const std::string good = frameOf(converter.toSend(stamped("c:1:2:3")));
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string frame = good;
    frame[random() % frame.size()] = char(random());
    Decoder decoder;
    roost_message message{};
    try {
      const auto* const decoded = std::get_if<Message>(&decoder.decode(frame, newestVersion));
      if (decoded != nullptr) message = converter.fromSend(*decoded);
    } catch (const FormatError&) {
      ++refused;
    }
    EXPECT_NO_THROW(wire::checkCollections(message));
  }
  EXPECT_GT(refused, 500);
}

TEST(Negotiation, TakesTheLowerOfEachTerm) {
  std::string frame;
  appendOffer({.version = 10, .maxInactivity = 5s, .maxFrameBytes = 999, .providerName = "other"}, frame);
  Decoder decoder;
  const Terms terms = negotiate({}, std::get<WireFormatInfo>(decoder.decode(frame, newestVersion)));
  EXPECT_EQ(std::tie(terms.version, terms.maxInactivity, terms.maxFrameBytes, terms.providerName),
            std::tuple(10, 5s, 999U, "other"));
  EXPECT_THROW(negotiate({}, WireFormatInfo{8}), FormatError);
}

TEST(ModifiedUtf8, SpellsNulAndAstralCharactersAsJavaDoes) {
  std::string spare;
  const auto text = "sixteen plain bytes \0 \xF0\x9F\x90\x94 \xC3\xA9"sv;
  const auto modified = "sixteen plain bytes \xC0\x80 \xED\xA0\xBD\xED\xB0\x94 \xC3\xA9"sv;
  EXPECT_EQ(toModifiedUtf8(text, spare), modified);
  EXPECT_EQ(fromModifiedUtf8(modified, spare), text);
  EXPECT_EQ(fromModifiedUtf8(text, spare), text);
  EXPECT_EQ(fromModifiedUtf8("\xED\xA0\xBD!", spare), "\xEF\xBF\xBD!");
  EXPECT_EQ(toModifiedUtf8("\xE9!", spare), "\xEF\xBF\xBD!");
  EXPECT_THROW(fromModifiedUtf8("\xE9!", spare), FormatError);
}

TEST(Conversion, KeepsAWholeMessageWithAnyId) {
  for (const auto id : {"ID:host-1:1:2:3:4"sv, "ID:a:1:2:03"sv, "1:2:3"sv, "a:1:2:99999999999999999999"sv, "plain"sv}) {
    MessageConverter sender(0);
    MessageConverter broker(0);
    const Message sent = sender.toSend(stamped(id));
    EXPECT_EQ(sent.expirationMs, 1'060'000);  // the broker adds the delay
    const std::string frame = frameOf(sent);
    Decoder decoder;
    const roost_message received = broker.fromSend(std::get<Message>(decoder.decode(frame, newestVersion)));
    EXPECT_EQ(wire::makeEnvelope(received), wire::makeEnvelope(stamped(id))) << id;
  }
}

TEST(Conversion, RefusesWhatRoostDoesNotDo) {
  MessageConverter converter(0);
  EXPECT_THROW(converter.fromSend({.type = Message::Type::Blob}), FormatError);
  for (const Field& field : {Field{"AMQ_SCHEDULED_CRON", "* * * * *"}, Field{"AMQ_SCHEDULED_REPEAT", 2},
                             Field{delayProperty, "soon"}, Field{delayProperty, -1}}) {
    std::string map;
    std::string encoded;
    field.appendTo(map);
    writePrimitiveMap(MapView(map), encoded);
    EXPECT_THROW(converter.fromSend({.properties = encoded}), FormatError) << field.name;
  }
}

TEST(Conversion, BoundsTheNestingOfCollections) {
  std::string list;
  std::string nested;
  for (int depth = 1; depth < wire::maxNesting; ++depth) nested += "\x0C\0\0\0\1"sv;
  readStream(nested + '\0', list);
  EXPECT_NO_THROW(wire::checkCollections({.kind = ROOST_BODY_STREAM, .body = detail::borrow(list)}));
  EXPECT_THROW(readStream(nested + "\x0C\0\0\0\0"s, list), FormatError);
  EXPECT_THROW(readPrimitiveMap("\x7F\xFF\xFF\xFF"sv, list), FormatError);
}

TEST(Conversion, InflatesUpToTheLimit) {
  const auto inflate = [](Message::Type type, const std::string& content) {
    MessageConverter converter(0x2000);
    return std::string(detail::view(converter.fromSend({.type = type, .content = content, .compressed = true}).body));
  };
  const std::string full(0x2000, 'x');
  EXPECT_EQ(inflate(Message::Type::Text, deflated("\0\0\x20\0"s + full)), full);
  EXPECT_THROW(inflate(Message::Type::Text, deflated("\0\0\x20\1"s + full + "x")), FormatError);
  EXPECT_EQ(inflate(Message::Type::Bytes, "\0\0\0\2"s + deflated("ab and spare room")), "ab");
  EXPECT_THROW(inflate(Message::Type::Bytes, "\0\0\0\3"s + deflated("ab")), FormatError);
  EXPECT_THROW(inflate(Message::Type::Object, deflated(full).substr(0, 10)), FormatError);
}

}  // namespace
}  // namespace roost::openwire
