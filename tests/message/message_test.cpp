#include "wire/envelope.hpp"

#include <gtest/gtest.h>
#include <roost/outgoing_message.hpp>

namespace roost {
namespace {

using namespace std::chrono_literals;

TEST(Value, ConvertsAsJmsDoes) {
  EXPECT_EQ(Value(std::int8_t{-5}).as<std::int64_t>(), -5);
  EXPECT_EQ(Value("42").as<int>(), 42);
  EXPECT_EQ(Value("TRUE").as<bool>(), true);
  EXPECT_EQ(Value("yes").as<bool>(), false);
  EXPECT_EQ(Value(1.5F).as<double>(), 1.5);
  EXPECT_EQ(Value(2.0).as<std::string>(), "2.0");
  EXPECT_THROW(Value(1.5).as<int>(), FormatError);
  EXPECT_THROW(Value(true).as<int>(), FormatError);
  EXPECT_THROW(Value("4x").as<int>(), FormatError);
  EXPECT_THROW(Value(300).as<std::int8_t>(), FormatError);
}

std::string fullEnvelope() {
  const Destination to = topic("prices");
  const OutgoingMessage message = mapMessage({{"a", 1}, {"名", "值"}})
                                      .property("p", 1)
                                      .property("p", "two")
                                      .group("g")
                                      .priority(7)
                                      .delay(1s)
                                      .timeToLive(2s)
                                      .replyTo(queue("r"))
                                      .correlationId("c")
                                      .type("t")
                                      .dedupId("d")
                                      .persistent(false);
  roost_message raw = message.raw();
  raw.destination = to.raw();
  wire::stamp(raw, Timestamp(1000ms));
  return wire::makeEnvelope(raw);
}

TEST(Envelope, KeepsEveryHeader) {
  const std::string envelope = fullEnvelope();
  const roost_message raw = wire::readEnvelope(envelope);
  const Message message(raw);
  EXPECT_EQ(message.map().get<std::string>("名"), "值");
  EXPECT_EQ(message.properties().size(), 1U);
  EXPECT_EQ(message.property<std::string>("p"), "two");
  EXPECT_EQ(message.destination(), topic("prices"));
  EXPECT_EQ(message.replyTo(), queue("r"));
  EXPECT_EQ(message.expiration(), Timestamp(4000ms));
  EXPECT_EQ(message.priority(), 7);
  EXPECT_FALSE(message.persistent());
  EXPECT_EQ(wire::makeEnvelope(raw), envelope);
  EXPECT_THROW(message.text(), FormatError);
}

TEST(OutgoingMessage, KeepsEachOfManyNamesOnce) {
  constexpr int count = 2000;
  OutgoingMessage message = mapMessage();
  for (int number = 0; number < count; ++number) message.set(std::to_string(number), 0).property("n", number);
  message.set("0", 1).set("1999", 2).withoutProperty("n").property("n", -1);

  const roost_message raw = message.raw();
  EXPECT_EQ(Message(raw).map().size(), count);
  EXPECT_EQ(Message(raw).map().get<int>("0"), 1);
  EXPECT_EQ(Message(raw).map().get<int>("1999"), 2);
  EXPECT_EQ(Message(raw).properties().size(), 1);
  EXPECT_EQ(Message(raw).property<int>("n"), -1);
}

TEST(Envelope, RefusesOneThatIsCutShort) {
  const std::string envelope = fullEnvelope();
  const std::size_t headers = envelope.size() - wire::readEnvelope(envelope).body.size;
  for (std::size_t size = 0; size < headers; ++size)
    EXPECT_THROW(wire::readEnvelope(envelope.substr(0, size)), FormatError);
}

TEST(Envelope, RefusesDeepNesting) {
  std::string list;
  const auto check = [&] { wire::checkCollections(OutgoingMessage(MessageKind::Stream, list).raw()); };
  for (int depth = 1; depth <= wire::maxNesting; ++depth) {
    EXPECT_NO_THROW(check());
    const std::string inner = std::exchange(list, {});
    Value(ValueType::List, inner).appendTo(list);
  }
  EXPECT_THROW(check(), FormatError);
}

}  // namespace
}  // namespace roost
