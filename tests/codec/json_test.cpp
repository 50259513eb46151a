#include "json/message_json.hpp"
#include "wire/envelope.hpp"
#include "wire/utf8.hpp"

#include <roost/outgoing_message.hpp>

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace roost::json {
namespace {

using namespace std::literals;

std::string toJson(const roost_message& message) {
  std::string text;
  appendMessage(message, text);
  return text;
}

void expectRoundTrip(const OutgoingMessage& message) {
  const std::string text = toJson(message.raw());
  MessageParser parser;
  EXPECT_TRUE(wire::makeEnvelope(parser.parseMessage(text)) == wire::makeEnvelope(message.raw())) << text;
}

std::string faultOf(std::string_view text) {
  try {
    MessageParser().parseMessage(text);
    return "none";
  } catch (const FormatError& error) {
    return error.what();
  }
}

TEST(Json, IsPlainToRead) {
  EXPECT_EQ(toJson(textMessage("a\n\"b\"").property("n", 5).property("s", "x").raw()),
            R"({"id":"","kind":"text","body":"a\n\"b\"","properties":{"n":5,"s":"x"},"property_types":{"n":"int"},)"
            R"("persistent":true,"priority":4,"timestamp":0,"redelivered":false,"delivery_count":0})");
  std::string body;
  appendCollection(streamMessage({1.5, u'x', nullptr}).raw(), body);
  EXPECT_EQ(body, R"([1.5,"x",null])");
}

TEST(Json, KeepsAwkwardValues) {
  expectRoundTrip(streamMessage({-0.0, INFINITY, -HUGE_VAL, INT64_MIN, char16_t(0xD800), u'\0', "\0"sv, Bytes()}));
  expectRoundTrip(textMessage("not \xFF text"));
  expectRoundTrip(textMessage(std::string(10'000, '\n')));
  for (const auto bytes : {""sv, "a"sv, "ab"sv, "ab\0"sv}) expectRoundTrip(objectMessage("Type", bytes));
}

TEST(Json, KeepsEveryBitOfANumber) {
  std::mt19937_64 random(1);
  OutgoingMessage message = streamMessage();
  for (int count = 0; count < 2000; ++count) {
    const auto wide = std::bit_cast<double>(random());
    const auto narrow = std::bit_cast<float>(std::uint32_t(random()));
    if (!std::isnan(wide) && !std::isnan(narrow)) message.append(wide).append(narrow);
  }
  expectRoundTrip(message);
}

TEST(Json, OneParserReadsAnyNumberOfLongMessages) {
  const std::string body(40'000, 'x');
  MessageParser parser;
  for (int count = 0; count < 100; ++count) {
    ASSERT_EQ(detail::view(parser.parseMessage(R"({"body": ")" + body + R"("})").body), body);
  }
}

TEST(Json, NamesWhatIsWrong) {
  EXPECT_EQ(faultOf(R"({"priority": 10})"), R"("priority": expected a whole number from 0 to 9)");
  EXPECT_EQ(faultOf(R"({"kind": "bytes", "body": "a=bc"})"), R"("body": expected base64)");
  EXPECT_EQ(faultOf(R"({"properties": {"n": 300}, "property_types": {"n": "byte"}})"),
            R"("properties": "n": expected a whole number from -128 to 127)");
  EXPECT_TRUE(faultOf("{} x").starts_with("not JSON at column 4"));
  EXPECT_EQ(faultOf("{\"body\":" + std::string(17, '[') + std::string(17, ']') + "}"),
            R"("body": nested more than 16 deep)");
}

TEST(Utf8, IsCheckedStrictly) {
  EXPECT_TRUE(wire::isUtf8("more than sixteen bytes \0 \xF4\x8F\xBF\xBF"sv));
  for (const auto bytes : {"\xC0\x80"sv, "\xED\xA0\x80"sv, "\xF4\x90\x80\x80"sv, "\xE9\xB8"sv, "\x80"sv}) {
    EXPECT_FALSE(wire::isUtf8(std::string(bytes) + "and sixteen bytes more"));
  }
  EXPECT_EQ(wire::repairUtf8("a\xFFz"), "a\xEF\xBF\xBDz");
}

}  // namespace
}  // namespace roost::json
