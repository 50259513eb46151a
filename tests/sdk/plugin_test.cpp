// Plugins as the host sees them: their tables, and the built samples and fixtures.
#include "host/declaration.hpp"
#include "host/group_state.hpp"
#include "scripted.hpp"

namespace {

using roost::textMessage;
using roost::testing::Container;

std::string refusalOf(std::vector<roost_handler> handlers, std::uint32_t version = ROOST_ABI_VERSION) {
  static roost_plugin plugin;
  std::vector<const roost_handler*> pointers;
  for (const roost_handler& handler : handlers) pointers.push_back(&handler);
  plugin = {sizeof plugin, version, pointers.size(), pointers.data()};
  return thrownBy([] { roost::host::readPlugin([]() -> const roost_plugin* { return &plugin; }); });
}

TEST(PluginTable, EachFaultHasItsOwnReason) {
  const roost_handler good{.size = sizeof good, .name = "a", .on_message = [](auto, auto, auto, auto) {}};
  roost_handler both = good;
  both.queue = both.topic = "x";
  EXPECT_EQ(refusalOf({good}), "nothing was thrown");
  EXPECT_HAS(thrownBy([] { roost::host::readPlugin(nullptr); }), "does not export roost_plugin_entry");
  EXPECT_HAS(refusalOf({good}, ROOST_ABI_VERSION + 1), "later ABI");
  EXPECT_HAS(refusalOf({}), "no handler");
  EXPECT_HAS(refusalOf({good, good}), "\"a\" twice");
  EXPECT_HAS(refusalOf({both}), "both a queue and a topic");
  EXPECT_HAS(refusalOf({{.size = sizeof good}}), "without a name");
  EXPECT_HAS(refusalOf({{.size = sizeof good, .name = "a"}}), "without an on_message");
  EXPECT_HAS(refusalOf({{.size = 4}}), "malformed");
}

TEST(GroupState, RollingBackUndoesEveryChangeSinceTheCommit) {
  roost::host::GroupState state;
  state.set("kept", "1");
  state.set("erased", "2");
  state.commit();
  state.set("kept", "3");
  state.erase("erased");
  state.set("added", state.get("kept"));
  state.clear();
  state.set("kept", "4");
  state.rollBack();
  EXPECT_EQ(state.get("kept"), "1");
  EXPECT_EQ(state.get("erased"), "2");
  EXPECT_EQ(state.get("added"), "");
}

TEST(FirstAbi, APluginInPlainCStillRuns) {
  Container container(ABI_1_COUNTER_SO);
  container.deploy("c-counter");
  for (const char* text : {"a", "", "b"}) container.send("c.in", text);
  EXPECT_EQ(container.sentTexts("c.out"), (Texts{"a", "b"}));
  EXPECT_EQ(container.sent("c.out").at(1).property<int>("count"), 2);
  EXPECT_EQ(container.sent("c.out").at(1).priority(), roost::defaultPriority);
  EXPECT_EQ(container.deadLetters().at(0).reason(), "empty");
  EXPECT_EQ(container.counter("c-counter", "seen"), 3U);
}

TEST(SagaSample, ShipsCancelsOrRefunds) {
  Container container(SAGA_SO);
  container.deploy("saga");
  const auto happen = [&](const char* order, const char* event) {
    container.send("order.events", roost::emptyMessage().property("order", order).property("event", event));
  };
  happen("prompt", "placed");
  happen("late", "placed");
  container.advance(14min);
  happen("prompt", "paid");
  EXPECT_EQ(container.sentTexts("cancellations"), Texts{});
  container.advance(1min);
  happen("late", "paid");
  EXPECT_EQ(container.sentTexts("payment.requests"), (Texts{"prompt", "late"}));
  EXPECT_EQ(container.sentTexts("shipments"), Texts{"prompt"});
  EXPECT_EQ(container.sentTexts("cancellations"), Texts{"late"});
  EXPECT_EQ(container.sentTexts("refunds"), Texts{"late"});
  EXPECT_TRUE(container.deadLetters().empty());
}

TEST(BalanceSample, KeepsABalanceForEachAccount) {
  Container container(BALANCE_SO);
  container.deploy("balance");
  for (const char* cents : {"500", "-200", "-400", "ten"}) {
    container.send("movements", textMessage(cents).property("account", "alice"));
  }
  container.send("movements", textMessage("7").property("account", "bob"));
  EXPECT_EQ(container.sentTexts("balances"), (Texts{"500", "300", "7"}));
  EXPECT_EQ(container.state<int>("balance", "alice", "cents"), 300);
  EXPECT_EQ(container.deadLetters().size(), 2U);
}

TEST(Router, WithoutADefaultRejectsWhatNoRuleMatches) {
  std::string rules;
  roost::Value(roost::ValueType::Map, roost::testing::Settings{{"selector", "n > 1"}, {"to", "big"}}.encoded())
      .appendTo(rules);
  Container container(ROUTER_SO);
  container.deploy("router", {.queue = "in", .settings = {{"rules", {roost::ValueType::List, rules}}}});
  container.send("in", textMessage("one").property("n", 1));
  container.send("in", textMessage("two").property("n", 2));
  EXPECT_EQ(container.sentTexts("big"), Texts{"two"});
  EXPECT_HAS(container.deadLetters().at(0).reason(), "no rule matches");
}

}  // namespace
