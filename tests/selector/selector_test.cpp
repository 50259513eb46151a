#include "selector/selector.hpp"

#include <roost/message.hpp>

#include <gtest/gtest.h>

#include <fnmatch.h>

#include <algorithm>
#include <random>

namespace roost::selector {
namespace {

bool matches(const std::string& text, std::initializer_list<Field> fields, bool stringsConvert = false) {
  std::string properties;
  for (const Field& field : fields) field.appendTo(properties);
  roost_message message{};
  message.priority = 7;
  message.timestamp_ms = 1000;
  message.destination = {ROOST_QUEUE, detail::borrow("orders")};
  message.id = detail::borrow("ID:1");
  message.type = detail::borrow("order");
  message.group = detail::borrow("g");
  message.properties = detail::borrow(properties);
  return Selector(text, stringsConvert).matches(message);
}

bool holds(const std::string& text) {
  return matches(text, {{"n", 5},
                        {"big", INT64_MAX},
                        {"f", 1.5F},
                        {"s", "it's"},
                        {"yes", true},
                        {"城市", "北京"},
                        {"a-b", std::int8_t{1}},
                        {"digits", "5"},
                        {"nothing", nullptr}});
}

std::string truthOf(const std::string& text) {
  return holds(text) ? "TRUE" : holds("NOT (" + text + ")") ? "FALSE" : "UNKNOWN";
}

void expectAll(const std::string& truth, std::initializer_list<const char*> texts) {
  for (const char* text : texts) EXPECT_EQ(truthOf(text), truth) << text;
}

std::string errorOf(const std::string& text) {
  try {
    const Selector selector(text);
  } catch (const SyntaxError& error) {
    return error.what();
  }
  return "none";
}

std::string repeat(const std::string& text, int times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

TEST(Selector, BlankMatchesEverything) {
  EXPECT_TRUE(Selector(" \t\r\n").matchesAll());
  EXPECT_TRUE(Selector().matches({}));
}

TEST(Selector, ReadsJavaLiterals) {
  expectAll("TRUE", {"0x1F = 31", "017 = 15", "5L = n", "7E3 = 7000", "7. = 7", ".5 = 5e-1", "f = 1.5F", "2d = 2",
                     "-9223372036854775808 < 0", "big = 9223372036854775807", "s = 'it''s'", "tRuE", "\"a-b\" = 1",
                     "城市 = '北京'", "n /* five */ = 5 -- yes"});
}

TEST(Selector, CalculatesWithTheUsualPrecedence) {
  expectAll("TRUE", {"1 + 2 * 3 = 7", "(1 + 2) * 3 = 9", "10 - 2 - 3 = 5", "n / 2 = 2.5", "n % 2 = 1", "-n = - +5",
                     "n + f = 6.5", "big > big - 1", "n / 0 > big", "-9223372036854775808 / -1 > 0",
                     "TRUE OR TRUE AND FALSE", "NOT n = 4", "(n = 5) = yes"});
}

TEST(Selector, FollowsThreeValuedLogic) {
  expectAll("UNKNOWN", {"x = 1", "x <> 1", "x + 1 > 0", "x", "x AND TRUE", "FALSE OR x", "x IN ('a')", "x NOT IN ('a')",
                        "x LIKE '%'", "x NOT LIKE 'a'", "x BETWEEN 1 AND 2", "n = NULL", "nothing = nothing", "N = 5"});
  expectAll("FALSE", {"x AND FALSE", "FALSE AND x", "x IS NOT NULL", "n BETWEEN x AND 4"});
  expectAll("TRUE", {"x OR TRUE", "TRUE OR x", "x IS NULL", "nothing IS NULL", "n NOT BETWEEN x AND 4"});
}

TEST(Selector, UnlikeTypesCompareFalse) {
  expectAll("FALSE", {"digits = 5", "digits <> 5", "digits > 1", "n = '5'", "yes = 1", "n LIKE '5'"});
}

TEST(Selector, TestsRangesSetsAndPatterns) {
  expectAll("TRUE", {"n BETWEEN 5 AND 5 AND yes", "n NOT BETWEEN 6 AND 9", "digits IN ('9', '5', '1')",
                     "s NOT IN ('its')", "s LIKE 'i_''%'", "城市 LIKE '_京'", "城市 LIKE '%_'", "城市 NOT LIKE '___'",
                     "'5%_!' LIKE '5!%!_!!' ESCAPE '!'", "'5x' NOT LIKE '5\\%' ESCAPE '\\'", "'' LIKE '%%'",
                     "'a\nb' LIKE 'a%b'", "'abc' NOT LIKE 'a.c'"});
}

TEST(Selector, SeesHeaders) {
  expectAll("TRUE", {"JMSPriority = 7", "JMSDeliveryMode = 'PERSISTENT'", "JMSMessageID = 'ID:1'", "JMSType = 'order'",
                     "JMSTimestamp = 1000", "JMSCorrelationID IS NULL", "JMSDestination = 'queue://orders'",
                     "JMSReplyTo IS NULL", "JMSExpiration = 0", "NOT JMSRedelivered", "JMSXDeliveryCount = 1",
                     "JMSXGroupID = 'g'", "JMSXGroupSeq = 0", "JMSXUserID IS NULL"});
}

TEST(Selector, ConvertsStringsWhenAsked) {
  const auto converted = [](const char* text) { return matches(text, {{"n", "05"}, {"on", "true"}, {"i", 5}}, true); };
  for (const char* text : {"n > 3", "n = 5.0", "n * 2 = 10", "n BETWEEN 1 AND 9", "on", "on = TRUE", "i = '5'",
                           "n <> '5'", "n LIKE '0%'"}) {
    EXPECT_TRUE(converted(text)) << text;
  }
  EXPECT_FALSE(converted("on > 0"));
}

TEST(Selector, ErrorsPointAtTheColumn) {
  EXPECT_EQ(errorOf("region ="), "selector, column 9: expected a value after \"=\"");
  EXPECT_EQ(errorOf("城市 = 'x"), "selector, column 6: this quote is never closed");
  EXPECT_EQ(errorOf("a = 1 b"), "selector, column 7: expected an operator after \"1\"");
  EXPECT_EQ(errorOf("a == 1"), "selector, column 3: write = to compare, not ==");
  EXPECT_EQ(errorOf("a AND 1 + 2"), "selector, column 7: expected a condition, not a number");
  EXPECT_EQ(errorOf("a > 'b'"), "selector, column 5: expected a number, not a string");
  for (const char* text : {"(a", "a IN ()", "a IN (1)", "a LIKE b", "a LIKE 'b' ESCAPE 'cd'", "a IS 1", "a NOT 1", "1",
                           "a BETWEEN 1", "and = 1", "a = 9223372036854775808", "a = 08", "a = 1e999", "a = '\xFF'"}) {
    EXPECT_NE(errorOf(text), "none") << text;
  }
}

TEST(Selector, BoundsLengthAndNestingButNotChains) {
  EXPECT_TRUE(holds(repeat("n = 0 OR ", 5000) + "n = " + repeat("0 + ", 3000) + "5"));
  EXPECT_TRUE(holds(repeat("x OR yes AND (", 100) + "n = 5" + repeat(")", 100)));
  EXPECT_NE(errorOf(repeat("x OR x AND x BETWEEN x AND x + x * (", 101)), "none");  // the deepest stack
  EXPECT_EQ(errorOf(repeat("(", 30000)), "selector, column 101: it nests more than 100 deep");
  EXPECT_EQ(errorOf(repeat("NOT ", 10000)), "selector, column 401: it nests more than 100 deep");
  EXPECT_EQ(errorOf(repeat(" ", 70000)), "selector, column 65536: it is longer than 65535 bytes");
}

TEST(Like, DoesNotBacktrack) {
  EXPECT_FALSE(matches("s LIKE '" + repeat("%a", 400) + "%b'", {{"s", repeat("a", 1'000'000)}}));
}

TEST(Like, AgreesWithFnmatch) {
  std::mt19937 random(1);
  const auto draw = [&](std::string_view alphabet) {
    std::string text(random() % 8, ' ');
    for (char& letter : text) letter = alphabet[random() % alphabet.size()];
    return text;
  };
  for (int round = 0; round < 20000; ++round) {
    const std::string pattern = draw("ab%_");
    const std::string text = draw("ab");
    std::string glob = pattern;
    std::ranges::replace(glob, '%', '*');
    std::ranges::replace(glob, '_', '?');
    ASSERT_EQ(matches("s LIKE '" + pattern + "'", {{"s", text}}), ::fnmatch(glob.c_str(), text.c_str(), 0) == 0)
        << text << " LIKE " << pattern;
  }
}

}  // namespace
}  // namespace roost::selector
