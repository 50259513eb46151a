// What a program sees through the C++ client, against the broker at ROOST_TEST_URL.
#include <roost/client.hpp>

#include <gtest/gtest.h>

#include <future>
#include <iostream>
#include <thread>

namespace roost::client {
namespace {

using namespace std::chrono_literals;
using enum SessionMode;
using Cause = Error::Cause;
using Texts = std::vector<std::string>;

constexpr Duration patience = 60s;

std::string brokerUrl() {
  const char* const url = std::getenv("ROOST_TEST_URL");
  return url != nullptr ? url : throw std::runtime_error("ROOST_TEST_URL is not set");
}

ReceivedMessage next(Consumer& consumer) { return consumer.receive(patience).value(); }

Texts next(Consumer& consumer, int count) {
  Texts texts;
  while (count-- > 0) texts.emplace_back(next(consumer).text());
  return texts;
}

Texts numbers(int count) {
  Texts texts;
  for (int number = 0; number < count; ++number) texts.push_back(std::to_string(number));
  return texts;
}

std::optional<Cause> causeOf(const std::function<void()>& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    return error.cause();
  }
}

template <class Result>
Result await(std::promise<Result>& promise) {
  std::future<Result> future = promise.get_future();
  if (future.wait_for(patience) != std::future_status::ready) throw std::runtime_error("timed out");
  return future.get();
}

class Client : public testing::Test {
 protected:
  explicit Client(const std::string& url = brokerUrl()) : factory(url, {.attempts = 3, .retryDelay = 5ms}) {}

  void send(const Destination& destination, const Texts& texts) {
    Producer producer = session.createProducer(destination);
    for (const std::string& text : texts) producer.sendAsync(textMessage(text));
    producer.flush();
  }

  // What a new consumer finds in the queue. A marker shows where it ends.
  Texts drain() {
    Consumer consumer = session.createConsumer(orders);
    send(orders, {"end"});
    Texts texts;
    for (ReceivedMessage message = next(consumer); message.text() != "end"; message = next(consumer)) {
      texts.push_back(std::string(message.text()) + (message.redelivered() ? " again" : ""));
    }
    return texts;
  }

  std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
  Destination orders = queue(name);
  Destination news = topic(name);
  ConnectionFactory factory;
  Connection connection = factory.createConnection(name);
  Session session = connection.createSession();
};

TEST_F(Client, CarriesEveryHeaderAndPropertyType) {
  const std::string awkward("a\0b \xF0\x9F\x90\x94 \xE9\xB8\xA1", 12);
  Producer producer = session.createProducer(orders, {.priority = 7, .timeToLive = 1h});
  producer.send(textMessage(awkward)
                    .correlationId(awkward)
                    .type("order")
                    .group("g")
                    .groupSequence(3)
                    .dedupId("once")
                    .replyTo(news)
                    .property("text", awkward)
                    .property("flag", true)
                    .property("short", std::int16_t(-2))
                    .property("long", std::int64_t(1) << 40)
                    .property("double", 0.1));
  Consumer consumer = session.createConsumer(orders);
  const ReceivedMessage message = next(consumer);
  EXPECT_EQ(message.id(), producer.lastMessageId());
  EXPECT_EQ(message.text(), awkward);
  EXPECT_EQ(message.correlationId(), awkward);
  EXPECT_EQ(message.type(), "order");
  EXPECT_EQ(message.group(), "g");
  EXPECT_EQ(message.groupSequence(), 3);
  EXPECT_EQ(message.dedupId(), "once");
  EXPECT_EQ(message.replyTo(), news);
  EXPECT_EQ(message.destination(), orders);
  EXPECT_EQ(message.priority(), 7);
  EXPECT_EQ(message.expiration(), message.timestamp() + 1h);
  EXPECT_TRUE(message.persistent());
  EXPECT_EQ(message.deliveryCount(), 1);
  EXPECT_EQ(message.property<std::string>("text"), awkward);
  EXPECT_EQ(message.property<bool>("flag"), true);
  EXPECT_EQ(message.properties().find("short")->type(), ValueType::Int16);
  EXPECT_EQ(message.property<std::int64_t>("long"), std::int64_t(1) << 40);
  EXPECT_EQ(message.property<double>("double"), 0.1);
  EXPECT_EQ(message.properties().size(), 5U);
}

TEST_F(Client, CarriesEveryKindOfBody) {
  const std::vector<OutgoingMessage> messages{emptyMessage(),
                                              textMessage(""),
                                              bytesMessage(std::string(5 << 20, '\xFF')),
                                              mapMessage({{"count", 3}, {"name", "hen"}}),
                                              streamMessage({1.5F, nullptr, "egg"}),
                                              objectMessage("Order", "\xAC\xED")};
  Producer producer = session.createProducer();
  Consumer consumer = session.createConsumer(orders);
  for (const OutgoingMessage& message : messages) {
    producer.send(orders, message);
    const roost_message sent = message.raw();
    const ReceivedMessage received = next(consumer);
    EXPECT_EQ(received.raw().kind, sent.kind);
    EXPECT_TRUE(detail::view(received.raw().body) == detail::view(sent.body));
    EXPECT_EQ(detail::view(received.raw().object_type), detail::view(sent.object_type));
  }
  EXPECT_THROW(producer.send(orders, textMessage("\xFF")), FormatError);
}

TEST_F(Client, PipelinesMoreThanAnyWindowInOrder) {
  const Texts texts = numbers(40'000);
  Producer producer = session.createProducer(orders, {.persistent = false});
  for (const std::string& text : texts) producer.sendAsync(textMessage(text));
  producer.flush();
  EXPECT_EQ(producer.progress().confirmed, texts.size());
  Consumer consumer = session.createConsumer(orders);
  EXPECT_TRUE(next(consumer, int(texts.size())) == texts);
}

TEST_F(Client, ASendLeavesWithoutAnotherCall) {
  Connection other = factory.createConnection();
  Session receiving = other.createSession();
  Consumer consumer = receiving.createConsumer(news);
  Producer producer = session.createProducer(news, {.persistent = false});
  for (const std::string& text : numbers(3)) producer.send(textMessage(text));
  EXPECT_EQ(next(consumer, 3), numbers(3));
}

TEST_F(Client, WhatWasNotReceivedGoesBackUnmarked) {
  send(orders, {"a", "b", "c", "d"});
  {
    Session manual = connection.createSession(ClientAcknowledge);
    Consumer consumer = manual.createConsumer(orders);
    next(consumer);
    manual.acknowledge();
    next(consumer);
  }
  EXPECT_EQ(drain(), (Texts{"b again", "c", "d"}));
}

TEST_F(Client, AcknowledgesOneMessage) {
  send(orders, {"a", "b", "c"});
  Session manual = connection.createSession(IndividualAcknowledge);
  Consumer consumer = manual.createConsumer(orders);
  const std::vector messages{next(consumer), next(consumer), next(consumer)};
  consumer.acknowledge(messages[1]);
  consumer.close();
  EXPECT_EQ(drain(), (Texts{"a again", "c again"}));
}

TEST_F(Client, RecoverDeliversAgain) {
  send(orders, {"a", "b"});
  Session manual = connection.createSession(ClientAcknowledge);
  Consumer consumer = manual.createConsumer(orders);
  const ReceivedMessage first = next(consumer);
  manual.recover();
  const ReceivedMessage second = next(consumer);
  EXPECT_EQ(second.id(), first.id());
  EXPECT_EQ(first.deliveryCount(), 1);
  EXPECT_EQ(second.deliveryCount(), 2);
  EXPECT_FALSE(next(consumer).redelivered());
  manual.acknowledge();
  manual.close();
  EXPECT_EQ(drain(), Texts{});
}

TEST_F(Client, ATransactionLargerThanThePrefetchCommitsOrRollsBackWhole) {
  const Destination input = queue(name + ".in");
  send(input, numbers(25));
  Session transacted = connection.createSession(Transacted);
  Consumer consumer = transacted.createConsumer(input, {.prefetch = 4});
  Producer producer = transacted.createProducer(orders);
  for (const std::string& text : next(consumer, 25)) producer.send(textMessage("undone " + text));
  transacted.rollback();
  for (const std::string& text : next(consumer, 25)) producer.sendAsync(textMessage(text));
  consumer.close();
  transacted.commit();
  producer.send(textMessage("never committed"));
  transacted.close();
  EXPECT_EQ(drain(), numbers(25));
  EXPECT_FALSE(session.createBrowser(input).next());
}

TEST_F(Client, AListenerThatKeepsThrowingMakesADeadLetterAndGoesOn) {
  std::vector<int> attempts;
  std::promise<void> reachedNext;
  send(orders, {"bad", "good"});
  Session listening = connection.createSession();
  Consumer consumer = listening.createConsumer(orders);
  consumer.setListener([&](const Message& message) {
    if (message.text() == "good") return reachedNext.set_value();
    attempts.push_back(message.deliveryCount());
    throw std::runtime_error("no");
  });
  await(reachedNext);
  consumer.close();
  EXPECT_EQ(attempts, (std::vector{1, 2, 3}));
  EXPECT_EQ(drain(), Texts{});
  Consumer dead = session.createConsumer(queue("DLQ." + name + ",ActiveMQ.DLQ"), {.selector = "JMSExpiration = 0"});
  while (next(dead).text() != "bad") {
  }
}

TEST_F(Client, AListenerMayCloseItsOwnConsumer) {
  std::promise<void> closed;
  send(orders, {"a", "b"});
  Session listening = connection.createSession();
  Consumer consumer = listening.createConsumer(orders);
  consumer.setListener([&](const Message&) {
    consumer.close();
    closed.set_value();
  });
  await(closed);
  listening.close();
  EXPECT_EQ(drain(), Texts{"b"});
}

TEST_F(Client, AStoppedConnectionDeliversNothing) {
  Consumer consumer = session.createConsumer(orders);
  connection.stop();
  send(orders, {"a"});
  EXPECT_FALSE(consumer.receive(50ms));
  connection.start();
  EXPECT_EQ(next(consumer).text(), "a");
  EXPECT_FALSE(consumer.receiveNoWait());
}

TEST_F(Client, PrefetchZeroAsksForEachMessage) {
  Consumer consumer = session.createConsumer(orders, {.prefetch = 0});
  EXPECT_FALSE(consumer.receiveNoWait());
  EXPECT_FALSE(consumer.receive(20ms));
  send(orders, {"a", "b", "c"});
  EXPECT_EQ(next(consumer).text(), "a");
  EXPECT_EQ(consumer.receive()->text(), "b");
  EXPECT_EQ(drain(), Texts{"c"});
}

TEST_F(Client, ClosingEndsABlockedReceive) {
  Consumer consumer = session.createConsumer(orders);
  std::future<bool> received = std::async(std::launch::async, [&] { return consumer.receive().has_value(); });
  EXPECT_EQ(received.wait_for(20ms), std::future_status::timeout);
  connection.close();
  EXPECT_FALSE(received.get());
  EXPECT_EQ(causeOf([&] { send(orders, {"late"}); }), Cause::Closed);
}

TEST_F(Client, ADurableSubscriptionCollectsUntilUnsubscribed) {
  session.createDurableSubscriber(news, "all").close();
  send(news, {"kept"});
  Consumer subscriber = session.createDurableSubscriber(news, "all");
  EXPECT_EQ(next(subscriber).text(), "kept");
  subscriber.close();
  session.unsubscribe("all");
  EXPECT_EQ(causeOf([&] { session.unsubscribe("all"); }), Cause::InvalidDestination);
}

TEST_F(Client, SelectorsAndNoLocalFilter) {
  Consumer consumer = session.createConsumer(news, {.selector = "size > 1", .noLocal = true});
  session.createProducer(news).send(textMessage("own").property("size", 2));
  Connection other = factory.createConnection();
  Session sending = other.createSession();
  for (const int size : {1, 2}) sending.createProducer(news).send(textMessage("other").property("size", size));
  const ReceivedMessage message = next(consumer);
  EXPECT_EQ(message.text(), "other");
  EXPECT_EQ(message.property<int>("size"), 2);
}

TEST_F(Client, BrowsingTakesNothing) {
  EXPECT_FALSE(session.createBrowser(orders).next());
  send(orders, numbers(30));
  Browser browser = session.createBrowser(orders);
  Texts seen;
  while (const auto message = browser.next()) seen.emplace_back(message->text());
  EXPECT_EQ(seen, numbers(30));
  EXPECT_EQ(drain(), numbers(30));
}

TEST_F(Client, AMessageThatExpiresWhilePrefetchedIsNotDelivered) {
  Consumer consumer = session.createConsumer(orders);
  Producer producer = session.createProducer(orders);
  producer.send(textMessage("stale").timeToLive(100ms));
  producer.send(textMessage("fresh"));
  std::this_thread::sleep_for(110ms);
  EXPECT_EQ(next(consumer).text(), "fresh");
}

TEST_F(Client, ADelayedMessageStartsItsLifeWhenDue) {
  const auto start = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  session.createProducer(orders).send(textMessage("later").delay(300ms).timeToLive(1h));
  Consumer consumer = session.createConsumer(orders);
  const ReceivedMessage message = next(consumer);
  EXPECT_GE(std::chrono::system_clock::now() - start, 250ms);
  EXPECT_GE(message.expiration(), start + 1h + 250ms);
}

TEST_F(Client, RequestsGetTheirOwnReplies) {
  Connection server = factory.createConnection();
  Session serving = server.createSession();
  Producer replies = serving.createProducer({.persistent = false});
  Consumer requests = serving.createConsumer(orders);
  requests.setListener([&](const Message& request) {
    if (request.text() == "ignore") return;
    replies.send(*request.replyTo(), textMessage("stray").correlationId("another"));
    replies.send(*request.replyTo(), textMessage("re: " + std::string(request.text())).correlationId(request.id()));
  });
  EXPECT_EQ(session.request(orders, textMessage("a")).text(), "re: a");
  EXPECT_EQ(causeOf([&] { session.request(orders, textMessage("ignore"), 20ms); }), Cause::Timeout);
  EXPECT_EQ(session.request(orders, textMessage("b").persistent(false)).text(), "re: b");
}

TEST_F(Client, ATemporaryDestinationEndsWithItsObject) {
  Destination gone;
  {
    const TemporaryDestination temporary = session.createTemporaryQueue();
    gone = temporary;
    Consumer consumer = session.createConsumer(temporary);
    send(temporary, {"a"});
    EXPECT_EQ(next(consumer).text(), "a");
  }
  EXPECT_TRUE(causeOf([&] { send(gone, {"b"}); }));
}

TEST_F(Client, RefusalsHaveTheirCauses) {
  EXPECT_EQ(causeOf([&] { session.createConsumer(orders, {.selector = "a >"}).close(); }), Cause::InvalidSelector);
  EXPECT_EQ(causeOf([&] { factory.createConnection(name).close(); }), Cause::InvalidClientId);
  EXPECT_THROW(session.commit(), std::logic_error);
}

TEST_F(Client, ManyThreadsShareOneConnection) {
  std::vector<std::future<Texts>> threads;
  for (const std::string& number : numbers(6)) {
    threads.push_back(std::async(std::launch::async, [this, own = queue(name + number)] {
      Session mine = connection.createSession();
      Producer producer = mine.createProducer(own, {.persistent = false});
      Consumer consumer = mine.createConsumer(own);
      Texts texts;
      for (const std::string& text : numbers(200)) {
        producer.send(textMessage(text));
        texts.emplace_back(next(consumer).text());
      }
      return texts;
    }));
  }
  for (auto& thread : threads) EXPECT_EQ(thread.get(), numbers(200));
}

class Restart : public Client {
 protected:
  Restart() : Client("failover:(" + brokerUrl() + ")?maxReconnectDelay=100") {}

  // The test's driver kills the broker, starts it again and answers.
  static void restartBroker() {
    std::cout << "restart the broker" << std::endl;
    std::cin.ignore(100, '\n');
  }
};

TEST_F(Restart, FailoverRestoresEverythingAndAPlainConnectionSaysThatItIsLost) {
  std::promise<Cause> heard;
  Connection plain(brokerUrl());
  plain.setErrorListener([&](const Error& error) { heard.set_value(error.cause()); });
  const Destination input = queue(name + ".in");
  send(input, {"work"});
  const TemporaryDestination temporary = session.createTemporaryQueue();
  Consumer ofTemporary = session.createConsumer(temporary);
  Session transacted = connection.createSession(Transacted);
  Consumer consumer = transacted.createConsumer(input);
  Producer producer = transacted.createProducer(orders);
  producer.send(copyOf(next(consumer)));

  restartBroker();
  send(temporary, {"back"});
  EXPECT_EQ(next(ofTemporary).text(), "back");
  EXPECT_EQ(causeOf([&] { transacted.commit(); }), Cause::RolledBack);
  producer.send(copyOf(next(consumer)));
  transacted.commit();
  const Texts left = drain();
  ASSERT_EQ(left.size(), 1U);
  EXPECT_TRUE(left[0].starts_with("work"));
  EXPECT_EQ(await(heard), Cause::Disconnected);
  EXPECT_EQ(causeOf([&] { plain.createSession().close(); }), Cause::Disconnected);
}

}  // namespace
}  // namespace roost::client
