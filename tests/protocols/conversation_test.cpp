// What real clients cannot show quickly or at will: time, a slow or full disk, and a reconnection at an exact moment.
#include "memory_server.hpp"
#include "openwire/conversion.hpp"
#include "openwire/negotiation.hpp"

#include <gtest/gtest.h>

namespace roost::protocols {
namespace {

using namespace std::chrono_literals;
using Peer = MemoryServer::Peer;

std::string frame(std::string_view head, std::string_view body = "") {
  return std::string(head) + "\n\n" + std::string(body) + '\0';
}

std::size_t countOf(std::string_view part, std::string_view text) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

class Conversing : public testing::Test {
 protected:
  Peer& connectStomp(const std::string& headers = "") {
    Peer& peer = server.stomp();
    peer.write(frame("CONNECT\naccept-version:1.2" + headers));
    peer.read();
    return peer;
  }

  std::size_t depth() {
    std::size_t total = 0;
    for (const auto& queue : server.broker.report().queues) total += queue.backlog.depth;
    return total;
  }

  void setRoom(broker::Room room) {
    server.storage.answer = room;
    server.run();
  }

  MemoryServer server{{.transactionBytes = 1 << 20}};
};

TEST_F(Conversing, InputMayBeCutAnywhere) {
  const std::string script = frame("CONNECT\r\naccept-version:1.2") + "\r\n" +
                             frame("SEND\ndestination:q\ncontent-length:3", {"a\0b", 3}) +
                             frame("SEND\ndestination:q\nreceipt:r", "text");
  Peer& peer = server.stomp();
  for (const char& byte : script) peer.write({&byte, 1});
  EXPECT_EQ(countOf("receipt-id:r", peer.read()), 1);
  EXPECT_EQ(depth(), 2);
}

TEST_F(Conversing, ReceiptsWaitForTheSyncAndKeepTheirOrder) {
  Peer& peer = connectStomp();
  peer.write(frame("SEND\ndestination:q"));
  server.storage.syncs = false;
  peer.write(frame("SEND\ndestination:q\nreceipt:1") + frame("BEGIN\ntransaction:t\nreceipt:2") +
             frame("SEND\ndestination:q\nreceipt:3") + frame("DISCONNECT\nreceipt:4"));
  EXPECT_EQ(peer.read(), "");
  server.storage.unsynced.pop_front();
  server.run();
  EXPECT_EQ(peer.read(), frame("RECEIPT\nreceipt-id:1") + '\n' + frame("RECEIPT\nreceipt-id:2") + '\n');
  EXPECT_EQ(peer.whyEnded(), "");
  server.storage.unsynced.clear();
  server.run();
  EXPECT_EQ(countOf("RECEIPT", peer.read()), 2);
  EXPECT_EQ(peer.whyEnded(), "the client said goodbye");
}

TEST_F(Conversing, ABusyStoreStopsReadingForAWhile) {
  Peer& peer = connectStomp();
  setRoom(broker::Room::Busy);
  peer.write(frame("SEND\ndestination:q\nreceipt:1") + frame("SEND\ndestination:q\nreceipt:2"));
  EXPECT_FALSE(peer.conversation->wantsInput());
  setRoom(broker::Room::Available);
  EXPECT_EQ(countOf("RECEIPT", peer.read()), 2);
  EXPECT_EQ(depth(), 2);
}

TEST_F(Conversing, HeldSendsAreBoundedAndOutlastTheirSender) {
  Peer& peer = connectStomp();
  setRoom(broker::Room::Full);
  for (int count = 0; count < 20; ++count) peer.write(frame("SEND\ndestination:q", std::string(1 << 20, 'x')));
  EXPECT_GT(peer.unsent.size(), 3 << 20);
  setRoom(broker::Room::Available);
  setRoom(broker::Room::Full);
  peer.write(frame("SEND\ndestination:q"));
  peer.conversation->endOfInput();
  server.advance(10min);
  EXPECT_EQ(peer.whyEnded(), "");
  setRoom(broker::Room::Available);
  EXPECT_EQ(depth(), 21);
  EXPECT_EQ(peer.whyEnded(), "the client closed the connection");
}

TEST_F(Conversing, AConsumerStuckBehindItsOwnSendsIsToldSo) {
  Peer& peer = connectStomp();
  setRoom(broker::Room::Full);
  peer.write(frame("SUBSCRIBE\nid:0\ndestination:q") + frame("SEND\ndestination:q", std::string(2 << 20, 'x')));
  server.advance(31s);
  EXPECT_EQ(countOf("separate connections; 1 unconfirmed sends were not stored", peer.whyEnded()), 1);
  EXPECT_EQ(countOf("ERROR", peer.read()), 1);
}

TEST_F(Conversing, AHandshakeThatNeverEndsIsCutOff) {
  Peer& silent = server.openWire();
  Peer& slow = server.stomp();
  for (int second = 0; second < 30; ++second) {
    EXPECT_EQ(slow.whyEnded(), "");
    slow.write("x");
    server.advance(1s);
  }
  EXPECT_EQ(silent.whyEnded(), "no login within 30 s");
  EXPECT_EQ(slow.whyEnded(), "no login within 30 s");
}

TEST_F(Conversing, ASilentClientIsCutOffOnlyIfItPromisedHeartbeats) {
  Peer& promised = connectStomp("\nheart-beat:1000,0");
  Peer& quiet = connectStomp();
  server.advance(1500ms);
  promised.write("\n");
  server.advance(1500ms);
  EXPECT_EQ(promised.whyEnded(), "");
  server.advance(2h);
  EXPECT_EQ(countOf("sent nothing", promised.whyEnded()), 1);
  EXPECT_EQ(quiet.whyEnded(), "");
  EXPECT_FALSE(quiet.conversation->deadline());
}

TEST_F(Conversing, AClientThatNeverReadsHoldsLittleAndIsCutOff) {
  Peer& deaf = connectStomp();
  deaf.write(frame("SUBSCRIBE\nid:0\ndestination:q"));
  deaf.reads = false;
  Peer& other = connectStomp();
  for (int count = 0; count < 100; ++count) other.write(frame("SEND\ndestination:q", std::string(100 << 10, 'x')));
  other.write(frame("SUBSCRIBE\nid:0\ndestination:q"));
  EXPECT_EQ(countOf("MESSAGE", other.read()), 97);
  server.advance(5min);
  EXPECT_EQ(deaf.whyEnded(), "the client has read nothing for 300 s");
  EXPECT_EQ(countOf("MESSAGE", other.read()), 3);
}

TEST_F(Conversing, UnreadReceiptsStopTheReading) {
  Peer& peer = connectStomp();
  peer.reads = false;
  const std::string request = frame("SEND\ndestination:/topic/t\nreceipt:" + std::string(100'000, 'r'));
  for (int count = 0; count < 60; ++count) peer.write(request);
  EXPECT_FALSE(peer.unsent.empty());
  peer.reads = true;
  server.run();
  EXPECT_EQ(countOf("RECEIPT", peer.read()), 60);
}

TEST_F(Conversing, AForgottenTransactionIsRolledBack) {
  Peer& peer = connectStomp();
  peer.write(frame("BEGIN\ntransaction:t") + frame("SEND\ndestination:q\ntransaction:t"));
  server.advance(61min);
  peer.write(frame("COMMIT\ntransaction:t"));
  EXPECT_EQ(countOf("rolled back: it was left open", peer.whyEnded()), 1);
  EXPECT_EQ(depth(), 0);
}

class Reconnecting : public Conversing {
 protected:
  static void write(Peer& peer, const openwire::Command& command) {
    std::string bytes;
    openwire::encode(command, openwire::newestVersion, bytes);
    peer.write(bytes);
  }

  Peer& connect(bool again, std::string_view user = "ann") {
    Peer& peer = server.openWire();
    std::string offer;
    openwire::appendOffer({}, offer);
    peer.write(offer);
    write(
        peer,
        openwire::ConnectionInfo{
            .connectionId = {"c"}, .clientId = "id", .user = user, .faultTolerant = true, .failoverReconnect = again});
    return peer;
  }

  static openwire::MessageId idOf(std::int64_t sequence) { return {"", {"c", 1, 1}, sequence}; }

  static void send(Peer& peer, std::int64_t sequence) {
    write(peer, openwire::Message{.header = {1, true},
                                  .producerId = {"c", 1, 1},
                                  .destination = {ROOST_QUEUE, detail::borrow("q")},
                                  .messageId = idOf(sequence),
                                  .persistent = true});
  }

  /// Acknowledges a range of two by ids alone, as a client does that got them through an earlier connection.
  static void commitAcknowledgement(Peer& peer, std::int64_t first, std::int64_t last) {
    const openwire::LocalTransactionId id{1, {"c"}};
    write(peer, openwire::ConsumerInfo{
                    .consumerId = {"c", 1, 1}, .destination = {ROOST_QUEUE, detail::borrow("q")}, .prefetch = 10});
    write(peer, openwire::TransactionInfo{.transactionId = id});
    write(peer,
          openwire::MessageAck{
              .transactionId = id, .consumerId = {"c", 1, 1}, .first = idOf(first), .last = idOf(last), .count = 2});
    write(peer, openwire::TransactionInfo{.header = {2, true},
                                          .transactionId = id,
                                          .operation = openwire::TransactionInfo::Operation::CommitOnePhase});
  }
};

TEST_F(Reconnecting, ARepeatedSendIsConfirmedOnceTheFirstIsDurable) {
  Peer& first = connect(false);
  server.storage.syncs = false;
  send(first, 1);
  Peer& second = connect(true);
  EXPECT_EQ(first.whyEnded(), "the client has reconnected");
  second.read();
  send(second, 1);
  send(second, 2);
  EXPECT_EQ(second.read(), "");
  server.storage.unsynced.clear();
  server.run();
  EXPECT_EQ(second.read().size(), 2 * 14);
  EXPECT_EQ(depth(), 2);
}

TEST_F(Reconnecting, ARefusedSendIsNotTakenForAStoredOne) {
  Peer& first = connect(false);
  setRoom(broker::Room::Full);
  send(first, 1);
  setRoom(broker::Room::Available);
  send(first, 2);
  send(connect(true), 1);
  EXPECT_EQ(depth(), 2);
}

TEST_F(Reconnecting, AnOversizedRequestIsAnsweredAtOnceAndNotWaitedFor) {
  Peer& peer = connect(false);
  peer.write({"\x7F\0\0\0", 4});
  peer.write({"\x17\0\0\0\1\1", 6});
  EXPECT_EQ(countOf("MessageFormatException", peer.read()), 1);
  server.advance(3s);
  EXPECT_EQ(countOf("limit", peer.whyEnded()), 1);
}

TEST_F(Reconnecting, AnotherUserCannotTakeAConnectionOver) {
  Peer& owner = connect(false);
  EXPECT_EQ(countOf("SecurityException", connect(true, "eve").read()), 1);
  EXPECT_EQ(owner.whyEnded(), "");
}

TEST_F(Reconnecting, AnOldAcknowledgementNeverTakesAnUnseenMessage) {
  Peer& first = connect(false);
  for (const int sequence : {1, 2, 3}) send(first, sequence);
  commitAcknowledgement(first, 1, 3);
  EXPECT_EQ(countOf("TransactionRolledBackException", first.read()), 1);
  EXPECT_EQ(depth(), 3);
  commitAcknowledgement(connect(true), 1, 2);
  EXPECT_EQ(depth(), 1);
}

}  // namespace
}  // namespace roost::protocols
