#include "scripted.hpp"

using roost::Message;
using roost::Session;
using roost::textMessage;

class ScriptedHandler : public roost::Handler {
 public:
  explicit ScriptedHandler(roost::Context& context) {
    ++Scripted::current->constructions;
    if (Scripted::current->onConstruct) Scripted::current->onConstruct(context);
  }
  void onMessage(const Message& message, Session& session) override { Scripted::current->onMessage(message, session); }
};

ROOST_HANDLER(ScriptedHandler, .name = "scripted", .queue = "in", .attempts = 3);

namespace {

using Outcome = Scripted;
using Sending = Scripted;
using State = Scripted;
using Context = Scripted;
using Kit = Scripted;

TEST_F(Outcome, AThrowIsRetriedOnAFreshInstanceAndThenDeadLettered) {
  deploy([&](const Message&, Session& session) {
    session.send(out, textMessage("never"));
    throw std::runtime_error("broken");
  });
  container.send("in", "x");
  EXPECT_TRUE(container.deadLetters().empty());
  container.advance(1min);
  EXPECT_EQ(onlyReason(), "broken");
  EXPECT_EQ(constructions, 3);
  EXPECT_TRUE(container.receive(out).empty());
}

TEST_F(Outcome, AThrowOfAnyTypeIsNamed) {
  deploy([](const Message&, Session&) { throw 42; }, {.attempts = 1});
  container.send("in", "x");
  EXPECT_EQ(onlyReason(), "threw an exception of type int");
}

TEST_F(Outcome, RetryAfterPicksTheDelayAndKeepsTheInstance) {
  deploy([&](const Message& message, Session& session) {
    session.send(out, textMessage(std::to_string(message.deliveryCount())));
    if (!message.redelivered()) session.retryAfter(0.5min);
  });
  container.send("in", "x");
  container.advance(29'999ms);
  EXPECT_EQ(container.sentTexts(out), Texts{});
  container.advance(1us);
  EXPECT_EQ(container.sentTexts(out), Texts{"2"});
  EXPECT_EQ(constructions, 1);
}

TEST_F(Outcome, ARejectionTakesBackLaterSendsToo) {
  deploy([&](const Message&, Session& session) {
    session.reject("no\xff");
    session.send(out, textMessage("never"));
  });
  container.send("in", "x");
  EXPECT_EQ(onlyReason(), "no\uFFFD");
  EXPECT_TRUE(container.receive(out).empty());
}

TEST_F(Outcome, ATwoHourOutageDeadLettersNothing) {
  const roost::Timestamp recovery = container.now() + 2h;
  deploy([&](const Message& message, Session& session) {
    if (container.now() < recovery) throw roost::Unavailable("the database is down");
    session.send(out, roost::copyOf(message));
  });
  container.send("in", "a");
  container.send("in", "b");
  container.advance(1h);
  EXPECT_EQ(container.suspension("scripted"), "the database is down");
  container.advance(61min);
  EXPECT_EQ(container.suspension("scripted"), std::nullopt);
  EXPECT_EQ(container.sentTexts(out), (Texts{"a", "b"}));
}

TEST_F(Outcome, RetryDelaysFollowTheRulesOfADescriptor) {
  int calls = 0;
  const auto down = [&](const Message&, Session&) {
    ++calls;
    throw roost::Unavailable("down");
  };
  EXPECT_HAS(thrownBy([&] { deploy(down, {.retryDelay = 2s, .retryDelayMax = 1s}); }), "shorter than its retryDelay");
  deploy(down, {.retryDelayMax = 100ms});
  container.send("in", "a");
  container.advance(350ms);
  EXPECT_EQ(calls, 4);
}

TEST_F(Outcome, AConstructorThatThrowsLaterCostsNoAttempt) {
  deploy(
      [&](const Message& message, Session& session) {
        if (!message.redelivered()) throw std::runtime_error("once");
        session.send(out, roost::copyOf(message));
      },
      {.attempts = 2});
  onConstruct = [&](roost::Context&) {
    if (constructions < 6) throw std::runtime_error("not yet");
  };
  container.send("in", "x");
  container.advance(5min);
  EXPECT_EQ(container.sentTexts(out), Texts{"x"});
}

TEST_F(Sending, EveryKindOfBodyAndHeaderSurvivesACopy) {
  deploy([&](const Message& message, Session& session) { session.send(out, roost::copyOf(message)); });
  container.send("in", roost::emptyMessage().priority(7).type("t").correlationId("c").timeToLive(1h).property("n", 5));
  container.send("in", roost::bytesMessage(std::string_view("\0b", 2)).persistent(false));
  container.send("in", roost::mapMessage({{"k", 1.5}}));
  container.send("in", roost::streamMessage({true, "s"}));
  container.send("in", roost::objectMessage("a.B", "raw"));
  const auto sent = container.sent(out);
  ASSERT_EQ(sent.size(), 5U);
  EXPECT_EQ(sent[0].priority(), 7);
  EXPECT_EQ(sent[0].type(), "t");
  EXPECT_EQ(sent[0].correlationId(), "c");
  EXPECT_EQ(sent[0].expiration(), container.now() + 1h);
  EXPECT_EQ(sent[0].property<std::string>("n"), "5");
  EXPECT_EQ(sent[1].bytes().size(), 2U);
  EXPECT_FALSE(sent[1].persistent());
  EXPECT_EQ(sent[2].map().get<double>("k"), 1.5);
  EXPECT_EQ(sent[3].stream().get<std::string>(1), "s");
  EXPECT_EQ(sent[4].object().typeName, "a.B");
}

TEST_F(Sending, EachMessageGetsTheNextId) {
  deploy([&](const Message&, Session& session) {
    for (int count = 0; count < 1001; ++count) session.send(out, textMessage("x"));
  });
  container.send("in", "x");
  const auto sent = container.sent(out);
  ASSERT_EQ(sent.size(), 1001U);
  const std::string prefix(sent[0].id().substr(0, sent[0].id().size() - 1));
  EXPECT_TRUE(prefix.starts_with("ID:") && prefix.ends_with(":1:1:")) << prefix;
  for (std::size_t index = 0; index < sent.size(); ++index) {
    ASSERT_EQ(sent[index].id(), prefix + std::to_string(index + 1));
  }
}

TEST_F(Sending, AReplyKeepsCorrelationIdAndGroup) {
  deploy([](const Message&, Session& session) { session.reply(textMessage("pong")); });
  container.send("in", textMessage("ping").replyTo(out).correlationId("c").group("g"));
  const std::string id = container.send("in", textMessage("ping").replyTo(out));
  container.send("in", "ping");
  const auto replies = container.sent(out);
  EXPECT_EQ(replies.at(0).correlationId(), "c");
  EXPECT_EQ(replies.at(0).group(), "g");
  EXPECT_EQ(replies.at(1).correlationId(), id);
  EXPECT_HAS(onlyReason(), "no reply-to");
}

TEST_F(Sending, TheTraceIsPassedOnUnlessTheMessageHasItsOwn) {
  deploy([&](const Message&, Session& session) {
    session.send(out, textMessage("a").property("n", 1));
    session.send(out, textMessage("b").property("traceparent", "own"));
  });
  container.send("in", textMessage("x").property("traceparent", "00-abc-def-01").property("tracestate", "v=1"));
  const auto sent = container.sent(out);
  EXPECT_EQ(sent.at(0).property<std::string>("traceparent"), "00-abc-def-01");
  EXPECT_EQ(sent.at(0).property<std::string>("tracestate"), "v=1");
  EXPECT_EQ(sent.at(0).property<int>("n"), 1);
  EXPECT_EQ(sent.at(1).property<std::string>("traceparent"), "own");
}

TEST_F(Sending, DelaysAndDuplicatesFollowTheBrokersRules) {
  deploy([&](const Message&, Session& session) { session.send(out, textMessage("x").delay(1h).dedupId("same")); });
  container.send("in", "a");
  container.send("in", "b");
  EXPECT_EQ(container.receive(out).size(), 0U);
  container.advance(1h);
  EXPECT_EQ(container.receive(out).size(), 1U);
}

TEST_F(State, ACallReadsItsOwnWritesAndAFailedOneLeavesNone) {
  deploy([&](const Message& message, Session& session) {
    session.state().set("n", session.state().get<int>("n").value_or(0) + 1);
    session.send(out, textMessage(*session.state().get<std::string>("n")));
    if (message.text() == "clear") session.state().clear();
    if (message.text() == "fail") session.reject("no");
  });
  for (const char* text : {"", "fail", "", "clear", ""}) container.send("in", textMessage(text).group("a"));
  container.send("in", textMessage("").group("b"));
  EXPECT_EQ(container.sentTexts(out), (Texts{"1", "2", "3", "1", "1"}));
  EXPECT_EQ(container.state<int>("scripted", "a", "n"), 1);
}

TEST_F(State, AMessageWithNoGroupIsRejectedEvenIfTheHandlerCatchesThat) {
  const auto body = [](const Message&, Session& session) { thrownBy([&] { session.state().set("seen", true); }); };
  deploy(body);
  container.send("in", "x");
  EXPECT_HAS(onlyReason(), "has no group");

  deploy(body, {.ordered = true});
  container.replayDeadLetters();
  EXPECT_EQ(container.state<bool>("scripted", "", "seen"), true);
}

TEST_F(State, ATimerIsReplacedByItsKeyAndCanBeCancelled) {
  deploy([&](const Message& message, Session& session) {
    if (message.text() == "start") session.schedule("t", 10min, textMessage("ring"));
    if (message.text() == "stop") session.cancel("t");
    if (message.text() == "ring") session.send(out, textMessage(message.group()));
  });
  for (const char* group : {"a", "b", "c"}) container.send("in", textMessage("start").group(group));
  container.advance(5min);
  container.send("in", textMessage("start").group("a"));
  container.send("in", textMessage("stop").group("b"));
  container.advance(5min);
  EXPECT_EQ(container.sentTexts(out), Texts{"c"});
  container.advance(1h);
  EXPECT_EQ(container.sentTexts(out), (Texts{"c", "a"}));
}

TEST_F(Context, SettingsConvertAndErrorsNeverQuoteThem) {
  onConstruct = [](roost::Context& context) {
    EXPECT_EQ(context.name(), "scripted");
    EXPECT_EQ(context.setting<double>("two"), 2.0);
    EXPECT_EQ(context.setting<std::string>("two"), "2");
    EXPECT_EQ(context.setting<std::chrono::seconds>("wait"), 5400s);
    EXPECT_EQ(context.setting("absent", "fallback"), "fallback");
    EXPECT_EQ(context.setting("absent", 7), 7);
    EXPECT_EQ(context.destination("next"), roost::topic("t"));
    EXPECT_EQ(thrownBy([&] { context.setting<bool>("secret"); }), "the setting \"secret\" must be true or false");
    EXPECT_EQ(thrownBy([&] { context.setting<int>("secret"); }).find("hunter2"), std::string::npos);
    EXPECT_HAS(thrownBy([&] { context.setting<int>("absent"); }), "[handler.scripted.settings]");
    EXPECT_HAS(thrownBy([&] { context.destination("absent"); }), "[handler.scripted.destinations]");
    EXPECT_HAS(thrownBy([&] { context.counter("a b"); }), "cannot name a counter");
  };
  deploy({},
         {.settings = {{"two", 2}, {"wait", "1h30m"}, {"secret", "hunter2"}}, .destinations = {{"next", "topic://t"}}});
  EXPECT_EQ(constructions, 1);
}

TEST_F(Context, LogsCountsAndSeesAStop) {
  std::optional<roost::Counter> calls;
  onConstruct = [&](roost::Context& context) { calls = context.counter("calls"); };
  deploy([&](const Message& message, Session& session) {
    calls->add();
    session.log().info(message.destination(), ' ', message.text().size(), " ", session.stopToken().stopRequested());
  });
  container.send("in", "abc");
  container.requestStop();
  container.send("in", "");
  EXPECT_EQ(container.log(), (Texts{"queue://in 3 false", "queue://in 0 true"}));
  EXPECT_EQ(container.counter("scripted", "calls"), 2U);
}

TEST_F(Kit, AFailedRedeployLeavesTheHandlerServing) {
  deploy([&](const Message& message, Session& session) { session.send(out, roost::copyOf(message)); });
  onConstruct = [](roost::Context&) { throw std::runtime_error("bad setting"); };
  EXPECT_EQ(thrownBy([&] { container.deploy("scripted"); }), "bad setting");
  EXPECT_HAS(thrownBy([&] { container.deploy("scripte"); }), "\"scripted\"");
  container.send("in", "x");
  EXPECT_EQ(container.sentTexts(out), Texts{"x"});
}

TEST_F(Kit, ATopicHandlerGetsWhatMatchedWhileItWasAway) {
  const roost::testing::Options options{.topic = "prices", .selector = "size > 1"};
  deploy([&](const Message& message, Session& session) { session.send(out, roost::copyOf(message)); }, options);
  container.undeploy("scripted");
  container.send("topic://prices", textMessage("small").property("size", 1));
  container.send("topic://prices", textMessage("large").property("size", 2));
  container.deploy("scripted", options);
  EXPECT_EQ(container.sentTexts(out), Texts{"large"});
}

TEST(Units, ReadAsPeopleWriteThem) {
  EXPECT_EQ(roost::parseDuration("1.5s"), 1500ms);
  EXPECT_EQ(roost::parseDuration("7d"), 168h);
  EXPECT_EQ(roost::parseSize("64MiB"), 64U << 20);
  for (const char* bad : {"", "5", "-1s", "1..5s", "s", "5 weeks", "99999999999999999999d"}) {
    EXPECT_EQ(roost::parseDuration(bad), std::nullopt) << bad;
  }
  EXPECT_GT(roost::AnyDuration(std::chrono::hours::max()).milliseconds(), 0);
}

}  // namespace
