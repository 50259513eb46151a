#include "fixture.hpp"

namespace roost::broker {
namespace {

using namespace std::chrono_literals;
using Cause = Refusal::Cause;
using Status = CommitResult::Status;
using Capacity = BrokerTest;
using Access = BrokerTest;
using Ownership = BrokerTest;

TEST_F(Capacity, AFullDiskHoldsProducersBeforeHandlersAndSaysWho) {
  storage.admitsFrom = Claimant::Handler;
  EXPECT_EQ(send("q", textMessage("a")).reason, "the disk is full");
  EXPECT_EQ(broker.report().heldBack.size(), 1U);
  EXPECT_EQ(broker.connect({.handler = "h"}, events)->send(envelope("q", textMessage("b"))).status, Status::Committed);
  storage.admitsFrom = Claimant::Producer;
  settle();
  EXPECT_EQ(events.room, 1);
  EXPECT_EQ(browse("q"), Texts{"b"});
}

TEST_F(Capacity, ADeadLetterWaitsForRoomAndIsNotDeliveredMeanwhile) {
  Inbox& inbox = open("q", 10);
  send("q", {"a"});
  settle();
  storage.roomForRest = Room::Full;
  inbox->reject(inbox.take("a"), "no");
  EXPECT_EQ(browse("DLQ.q"), Texts{});
  EXPECT_EQ(inbox.texts(), Texts{});
  storage.roomForRest = Room::Available;
  settle();
  EXPECT_EQ(browse("DLQ.q"), Texts{"a"});
}

TEST_F(Capacity, AFullQueueStopsItsOwnProducersButNotAHandlerThatDrainsIt) {
  broker.setLimits({.perDestination = {{queue("q"), 1000}}});
  const std::string body(900, 'x');
  EXPECT_EQ(send("q", textMessage(body)).status, Status::Committed);
  EXPECT_EQ(send("q", textMessage(body)).status, Status::Full);
  EXPECT_EQ(send("other", textMessage(body)).status, Status::Committed);
  Inbox& inbox = open("q", 1, {}, {.handler = "h"});
  settle();
  const std::string again = envelope("q", textMessage(body));
  const std::string_view sends[] = {again};
  const Acknowledgement taken[] = {{inbox.consumer.get(), inbox.take(body)}};
  EXPECT_EQ(inbox.client->commit({.sends = sends, .acknowledgements = taken}).status, Status::Committed);
}

TEST_F(Capacity, ATransactionWithOneBadSendChangesNothing) {
  broker.setLimits({.messageBytes = 4});
  const std::string good = envelope("q", textMessage("1234")), bad = envelope("q", textMessage("12345"));
  const std::string_view sends[] = {good, bad};
  EXPECT_EQ(refusalOf([&] { producer->commit({.sends = sends}); }), Cause::InvalidMessage);
  EXPECT_EQ(browse("q"), Texts{});
}

TEST_F(Capacity, TheCopiesOfOneSendCountTowardsItsTransactionsSize) {
  broker.setLimits({.transactionBytes = 2500});
  const OutgoingMessage message = textMessage(std::string(1000, 'x'));
  for (const char* name : {"Consumer.a.VirtualTopic.t", "Consumer.b.VirtualTopic.t", "Consumer.c.VirtualTopic.t"}) {
    open(name, 0);
  }
  for (const char* to : {"a,b,c", "topic://a,topic://b,topic://c", "topic://VirtualTopic.t"}) {
    EXPECT_EQ(refusalOf([&] { send(to, message); }), Cause::Limit) << to;
  }
  EXPECT_EQ(browse("a"), Texts{});
  EXPECT_EQ(send("a,b", message).status, Status::Committed);
  EXPECT_EQ(send("a", textMessage(std::string(3000, 'x'))).status, Status::Committed) << "one copy may be larger";
}

TEST_F(Capacity, EachSubscriptionCountsTowardsATransactionsSize) {
  broker.setLimits({.transactionBytes = 2500});
  for (int count = 0; count < 100; ++count) open("topic://t", 0);
  const std::string small = envelope("topic://t", textMessage("m"));
  const std::string_view sends[] = {small, small};
  EXPECT_EQ(refusalOf([&] { producer->commit({.sends = sends}); }), Cause::Limit);
  EXPECT_EQ(producer->send(small).status, Status::Committed);
}

TEST_F(Capacity, AHandlersSendToATemporaryQueueThatHasGoneIsDiscarded) {
  const std::string reply = envelope("temp-queue://gone", textMessage("late"));
  EXPECT_EQ(broker.connect({.handler = "h"}, events)->send(reply).status, Status::Committed);
  EXPECT_EQ(refusalOf([&] { producer->send(reply); }), Cause::InvalidDestination);
}

TEST_F(Capacity, ASubscriberThatStopsReadingIsClosedAndOthersGoOn) {
  broker.setLimits({.subscriberBytes = 1000});
  Inbox& stalled = open("topic://t", 0);
  Inbox& reading = open("topic://t", 1);
  const std::string body(300, 'x');
  for (int count = 0; count < 10; ++count) {
    send("topic://t", {body});
    settle();
    reading->acknowledge(reading.take(body));
  }
  EXPECT_NE(stalled.closed.find("subscriber_backlog"), std::string::npos);
  EXPECT_EQ(reading.closed, "");
}

TEST_F(Capacity, ARepeatedDedupIdIsDroppedWithinItsWindowAndDestination) {
  send("q", textMessage("first").dedupId("x"));
  const Ticket repeat = send("q", textMessage("repeat").dedupId("x")).ticket;
  EXPECT_FALSE(broker.isDurable(repeat));
  send("other", textMessage("elsewhere").dedupId("x"));
  advance(11min);
  send("q", textMessage("later").dedupId("x"));
  EXPECT_EQ(browse("q"), (Texts{"first", "later"}));
  EXPECT_EQ(browse("other"), Texts{"elsewhere"});
}

TEST_F(Access, WildcardsCompositesAndBrowsersGetNoFurtherThanTheRights) {
  const ClientOptions ann{.user = "ann", .rights = Rights{{queue("a.*")}, {queue("a.*")}, {}}};
  for (const char* denied : {"b", "a.>", ">", "*.x", "a.x,b", "a.x,topic://a.x"}) {
    EXPECT_EQ(refusalOf([&] { open(denied, 1, {}, ann); }), Cause::Forbidden) << denied;
  }
  EXPECT_EQ(refusalOf([&] { open("b", 1, {.browser = true}, ann); }), Cause::Forbidden);
  Inbox& allowed = open("a.*", 1, {}, ann);
  EXPECT_EQ(refusalOf([&] { allowed.client->send(envelope("a.x,b", textMessage("m"))); }), Cause::Forbidden);
  EXPECT_EQ(browse("a.x"), Texts{});
}

TEST_F(Access, AReplayNeedsTheRightToSendToTheOrigin) {
  send("secret", textMessage("m").timeToLive(1s));
  advance(2s);
  const auto admin = broker.connect({.user = "ann", .rights = Rights{{}, {}, {queue("DLQ.>")}}}, events);
  EXPECT_EQ(admin->scan(queue("DLQ.secret"), "", Scan::Action::Replay)->step(10).skipped, 1U);
  EXPECT_EQ(browse("DLQ.secret"), Texts{"m"});
}

TEST_F(Access, NobodyTakesAnothersSubscriptionOrTemporaryQueue) {
  const Rights rights{{}, {topic(">")}, {}};
  close(open("topic://t", 1, {.subscription = "s"}, {.user = "ann", .rights = rights, .clientId = "c"}));
  const ClientOptions bob{.user = "bob", .rights = rights, .clientId = "c"};
  EXPECT_EQ(refusalOf([&] { open("topic://t", 1, {.subscription = "s"}, bob); }), Cause::Forbidden);
  EXPECT_EQ(refusalOf([&] { broker.connect(bob, events)->unsubscribe("c", "s"); }), Cause::Forbidden);
  producer->createTemporary(Destination::parse("temp-queue://x"));
  EXPECT_EQ(refusalOf([&] { open("temp-queue://x", 1, {}, bob); }), Cause::InvalidDestination);
}

TEST_F(Ownership, AHandlerKeepsItsBacklogAndStateThroughAChangeOfNameAndSelector) {
  Inbox& old = open("topic://t", 0, {}, {.handler = "old"});
  std::string seven;
  Value(7).appendTo(seven);
  const GroupChange changes[] = {{GroupChange::Kind::Set, "n", seven}};
  old.client->commit({.group = "g", .changes = changes});
  close(old);
  send("topic://t", {"meanwhile"});
  Inbox& renamed = open("topic://t", 10, {.selector = "FALSE"}, {.handler = "new", .renamedFrom = "old"});
  settle();
  EXPECT_EQ(renamed.texts(), Texts{"meanwhile"});
  std::string state;
  broker.readState("new", "g", state);
  EXPECT_EQ(MapView(state).get<int>("n"), 7);
  EXPECT_EQ(broker.report().handlers.size(), 1U);
}

TEST_F(Ownership, ATimerThatFallsDueBehindTheCallThatCancelsItNeverRuns) {
  Inbox& inbox = open("q", 10, {}, {.handler = "h"});
  const std::string timeout = envelope("q", textMessage("timeout").delay(1s));
  const GroupChange schedule[] = {{GroupChange::Kind::Schedule, "t", timeout}};
  inbox.client->commit({.group = "g", .changes = schedule});
  send("q", {"paid"}, "g");
  settle();
  advance(2s);
  const GroupChange cancel[] = {{GroupChange::Kind::Cancel, "t"}};
  const Acknowledgement taken[] = {{inbox.consumer.get(), inbox.take("paid")}};
  inbox.client->commit({.acknowledgements = taken, .group = "g", .changes = cancel});
  settle();
  EXPECT_EQ(inbox.texts(), Texts{});
}

}  // namespace
}  // namespace roost::broker
