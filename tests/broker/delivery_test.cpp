#include "fixture.hpp"

#include <map>
#include <random>

namespace roost::broker {
namespace {

using namespace std::chrono_literals;
using Visibility = BrokerTest;
using Queues = BrokerTest;
using Groups = BrokerTest;
using Retries = BrokerTest;

TEST_F(Visibility, APersistentMessageIsConfirmedAndSeenOnlyOnceSynced) {
  Inbox& inbox = open("q", 10);
  const Ticket ticket = send("q", textMessage("a")).ticket;
  producer->awaitDurable(ticket);
  dispatch();
  EXPECT_FALSE(broker.isDurable(ticket));
  EXPECT_EQ(events.durable, 0);
  EXPECT_EQ(inbox.texts(), Texts{});
  storage.unsynced = noSequence;
  dispatch();
  EXPECT_EQ(events.durable, 1);
  EXPECT_EQ(inbox.texts(), Texts{"a"});
}

TEST_F(Visibility, ANonPersistentMessageWaitsOnlyBehindItsOwnSendersUnsyncedOnes) {
  Inbox& own = open("own", 10);
  Inbox& other = open("other", 10);
  send("q", textMessage("durable"));
  send("own", textMessage("a").persistent(false));
  other.client->send(envelope("other", textMessage("b").persistent(false)));
  dispatch();
  EXPECT_EQ(own.texts(), Texts{});
  EXPECT_EQ(other.texts(), Texts{"b"});
  settle();
  EXPECT_EQ(own.texts(), Texts{"a"});
}

TEST_F(Visibility, OnlyAcknowledgementsThatNobodyAwaitsMayWaitForALaterSync) {
  Inbox& inbox = open("q", 10);
  send("q", {"a"});
  EXPECT_FALSE(broker.syncCanWait());
  settle();
  const Ticket ticket = inbox->acknowledge(inbox.take("a"));
  EXPECT_TRUE(broker.syncCanWait());
  inbox.client->awaitDurable(ticket);
  EXPECT_FALSE(broker.syncCanWait());
}

TEST_F(Queues, ConsumersTakeTurns) {
  Inbox& first = open("q", 10);
  Inbox& second = open("q", 10);
  send("q", {"a", "b", "c", "d"});
  settle();
  EXPECT_EQ(first.texts(), (Texts{"a", "c"}));
  EXPECT_EQ(second.texts(), (Texts{"b", "d"}));
}

TEST_F(Queues, AReleasedMessageReturnsToItsPlaceAndIsMarkedOnlyIfSeen) {
  Inbox& first = open("q", 2);
  send("q", {"a", "b", "c"});
  settle();
  first->setWindow(0);
  first->release(first.take("b"), Consumer::Seen::No);
  close(first);
  Inbox& second = open("q", 10);
  settle();
  ASSERT_EQ(second.texts(), (Texts{"a", "b", "c"}));
  EXPECT_EQ(second.items[0].delivery.deliveryCount, 2U);
  EXPECT_EQ(second.items[1].delivery.deliveryCount, 1U);
}

TEST_F(Queues, PriorityAndSelectorsReachTheWholeBacklog) {
  for (int count = 0; count < 20'000; ++count) send("q", textMessage("filler"));
  send("q", textMessage("wanted").property("n", 7));
  send("q", textMessage("urgent").priority(9));
  Inbox& choosy = open("q", 1, {.selector = "n = 7"});
  Inbox& any = open("q", 1);
  settle();
  EXPECT_EQ(choosy.texts(), Texts{"wanted"});
  EXPECT_EQ(any.texts(), Texts{"urgent"});
}

TEST_F(Queues, AGroupThatAnExclusiveConsumerTookOverGoesOnWhetherItsFullFormerOwnerStaysOrLeaves) {
  Inbox& former = open("q", 1);
  send("q", {"g1"}, "g");
  settle();
  Inbox& other = open("q", 1);
  send("q", {"g2"}, "g");
  settle();
  former->acknowledge(former.take("g1"));
  settle();
  former->setWindow(0);
  former->acknowledge(former.take("g2"));
  Inbox& heir = open("q", 5, {.exclusive = true});
  heir->setWindow(5, 1);
  send("q", {"g3", "g4"}, "g");
  settle();
  heir->acknowledge(heir.take("g3"));
  settle();
  send("q", {"g5"}, "g");
  settle();
  heir->acknowledge(heir.take("g4"));
  close(former);
  settle();
  EXPECT_EQ(heir.texts(), Texts{"g5"});
  EXPECT_EQ(other.texts(), Texts{});
}

TEST_F(Queues, AnExclusiveConsumerGetsAGroupThatWaitedForAFullConsumer) {
  Inbox& former = open("q", 1);
  send("q", {"g1"}, "g");
  settle();
  former->setWindow(0);
  former->acknowledge(former.take("g1"));
  Inbox& other = open("q", 1);
  send("q", {"g2"}, "g");
  settle();
  Inbox& heir = open("q", 5, {.exclusive = true});
  settle();
  ASSERT_EQ(heir.texts(), Texts{"g2"});
  EXPECT_TRUE(heir.items[0].delivery.firstInGroup);
  close(heir);
  settle();
  EXPECT_EQ(other.texts(), Texts{"g2"});
}

TEST_F(Queues, AnExclusiveConsumerShutsOthersOutUntilItLeaves) {
  Inbox& owner = open("q", 1, {.exclusive = true});
  Inbox& other = open("q", 10, {.selector = "TRUE"});
  send("q", {"a", "b"});
  settle();
  EXPECT_EQ(other.texts(), Texts{});
  close(owner);
  settle();
  EXPECT_EQ(other.texts(), (Texts{"a", "b"}));
}

TEST_F(Queues, ADelayedMessageJoinsTheOrderAndStartsToAgeWhenDue) {
  send("q", textMessage("late").delay(1min).timeToLive(10s));
  send("q", {"early"});
  advance(59s);
  EXPECT_EQ(browse("q"), Texts{"early"});
  advance(10s);
  EXPECT_EQ(browse("q"), (Texts{"early", "late"}));
  advance(2s);
  EXPECT_EQ(browse("DLQ.q"), Texts{"late"});
}

TEST_F(Queues, AnIdleOneIsForgottenAndAWildcardFindsItAgain) {
  Inbox& inbox = open("a.>", 10);
  send("a.b", {"first"});
  settle();
  inbox->acknowledge(inbox.take("first"));
  for (int sweep = 0; sweep < 2; ++sweep) advance(11min);
  EXPECT_TRUE(broker.report().queues.empty());
  send("a.b", {"second"});
  settle();
  EXPECT_EQ(inbox.texts(), Texts{"second"});
}

TEST_F(Groups, KeepTheOrderSentWhateverThePriority) {
  send("q", textMessage("low").group("g").priority(1));
  send("q", textMessage("high").group("g").priority(9));
  send("q", textMessage("other").group("h").priority(9));
  Inbox& inbox = open("q", 10, {}, {.handler = "h"});
  settle();
  EXPECT_EQ(inbox.texts(), (Texts{"other", "low", "high"}));
}

TEST_F(Groups, ABusyOneHoldsNobodyUpAndMovesWhenItsConsumerLeaves) {
  Inbox& first = open("q", 1);
  Inbox& second = open("q", 10);
  send("q", {"a1", "a2", "a3"}, "a");
  send("q", {"b1"}, "b");
  settle();
  EXPECT_EQ(first.texts(), Texts{"a1"});
  EXPECT_EQ(second.texts(), Texts{"b1"});
  close(first);
  settle();
  EXPECT_EQ(second.texts(), (Texts{"b1", "a1", "a2", "a3"}));
  EXPECT_TRUE(second.items[1].delivery.firstInGroup);
}

TEST_F(Groups, AFailureHoldsBackItsOwnGroupAlone) {
  Inbox& inbox = open("q", 10, {}, {.handler = "h"});
  send("q", {"a1", "a2"}, "a");
  settle();
  inbox->fail(inbox.take("a1"), "no", 5s);
  inbox->release(inbox.take("a2"), Consumer::Seen::No);
  send("q", {"a3"}, "a");
  send("q", {"b1"}, "b");
  advance(4s);
  EXPECT_EQ(inbox.texts(), Texts{"b1"});
  advance(1s);
  EXPECT_EQ(inbox.texts(), (Texts{"b1", "a1", "a2", "a3"}));
}

TEST_F(Groups, StayInOrderThroughRandomFailuresAndRebinding) {
  for (const unsigned seed : {1U, 2U, 3U, 4U, 5U, 6U}) {
    SCOPED_TRACE(seed);
    std::minstd_rand random(seed);
    const ConsumerOptions options{.retry = {.attempts = 0}, .ordered = seed % 3 == 0, .groupBy = seed % 2 ? "k" : ""};
    std::map<char, int> sent, committed;
    for (int count = 0; count < 400; ++count) {
      const std::string group(1, char('a' + random() % 5));
      OutgoingMessage message = textMessage(group + std::to_string(sent[group[0]]++)).priority(int(random() % 10));
      send("q", options.groupBy.empty() ? message.group(group) : message.property("k", group));
    }
    Inbox* inbox = &open("q", 12, options, {.handler = "h"});
    for (int step = 0; committed != sent; ++step) {
      ASSERT_LT(step, 20'000);
      (*inbox)->setWindow(1 + random() % 12, 1 + random() % 4);
      advance(1s);
      if (random() % 40 == 0) {
        close(*inbox);
        inbox = &open("q", 12, options, {.handler = "h"});
      }
      std::map<std::uint32_t, bool> failed;
      for (const Inbox::Item& item : std::exchange(inbox->items, {})) {
        if (failed[item.delivery.lane]) {
          (*inbox)->release(item.delivery.tag, Consumer::Seen::No);
        } else if ((failed[item.delivery.lane] = random() % 8 == 0)) {
          (*inbox)->fail(item.delivery.tag, "no", Duration(random() % 3000));
        } else {
          ASSERT_EQ(std::stoi(item.text.substr(1)), committed[item.text[0]]++) << item.text;
          (*inbox)->acknowledge(item.delivery.tag);
        }
      }
    }
    close(*inbox);
  }
}

TEST_F(Retries, BackOffDoublesStepsAsideAndEndsInADeadLetterThatReplays) {
  Inbox& inbox = open("q", 1, {.retry = {.attempts = 3}}, {.handler = "billing"});
  send("q", {"bad", "good"});
  settle();
  const Duration first = *inbox->fail(inbox.take("bad"), "no").retryIn;
  settle();
  inbox->acknowledge(inbox.take("good"));
  advance(first);
  const Duration second = *inbox->fail(inbox.take("bad"), "no").retryIn;
  EXPECT_TRUE(first >= 1s && first <= 1200ms && second >= 2s && second <= 2400ms);
  advance(second);
  EXPECT_FALSE(inbox->fail(inbox.take("bad"), "still no").retryIn);

  Inbox& letters = open("DLQ.q", 10, {.browser = true});
  Inbox& everything = open(">", 10, {.browser = true});
  settle();
  EXPECT_EQ(everything.texts(), Texts{});
  EXPECT_EQ(letters.property(0, dead::reason), "still no");
  EXPECT_EQ(letters.property(0, dead::handler), "billing");
  EXPECT_EQ(letters.property(0, dead::attempts), "3");

  EXPECT_EQ(producer->scan(queue("DLQ.q"), "", Scan::Action::Replay)->step(10).matched, 1U);
  settle();
  ASSERT_EQ(inbox.texts(), Texts{"bad"});
  EXPECT_EQ(inbox.items[0].delivery.deliveryCount, 1U);
  EXPECT_EQ(inbox.property(0, dead::reason), "");
}

TEST_F(Retries, ATopicsDeadLetterReplaysToItsOwnSubscriptionAlone) {
  Inbox& failing = open("topic://t", 10, {}, {.handler = "a"});
  Inbox& other = open("topic://t", 10, {}, {.handler = "b"});
  send("topic://t", {"m"});
  settle();
  failing->reject(failing.take("m"), "no");
  settle();
  producer->scan(queue("DLQ.t.a"), "", Scan::Action::Replay)->step(10);
  settle();
  EXPECT_EQ(failing.texts(), Texts{"m"});
  EXPECT_EQ(other.texts(), Texts{"m"});
}

TEST_F(Retries, AMessageThatExpiresInFlightIsDeadLetteredThoughTheClockStepsBack) {
  Inbox& inbox = open("q", 1);
  send("q", textMessage("m").timeToLive(1min));
  settle();
  advance(1min);
  advance(-30s);
  close(inbox);
  advance(1min);
  EXPECT_EQ(browse("DLQ.q"), Texts{"m"});
}

TEST_F(Retries, AMessageThatExpiresWhileRetryingFreesItsGroup) {
  Inbox& inbox = open("q", 1, {}, {.handler = "h"});
  send("q", textMessage("a1").group("a").timeToLive(1min));
  send("q", {"a2"}, "a");
  settle();
  inbox->fail(inbox.take("a1"), "no", 1h);
  settle();
  advance(1min);
  EXPECT_EQ(inbox.texts(), Texts{"a2"});
  EXPECT_EQ(browse("DLQ.q"), Texts{"a1"});
}

}  // namespace
}  // namespace roost::broker
