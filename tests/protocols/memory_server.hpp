// A server with no sockets and a virtual clock: conversations on a real broker, for tests and fuzzers.
#pragma once

#include "broker/memory_storage.hpp"
#include "protocols/conversation.hpp"

#include <deque>
#include <list>

namespace roost::protocols {

/// A disk that can be made busy, or slow to sync.
class SlowStorage : public broker::MemoryStorage {
 public:
  broker::Room room(std::size_t, bool, broker::Claimant) override { return answer; }
  std::string whyFull() const override { return "the disk is full"; }
  void commit(broker::Sequence first, broker::Sequence) override {
    if (!syncs) unsynced.push_back(first);
  }
  broker::Sequence firstUnsynced() const override { return unsynced.empty() ? broker::noSequence : unsynced.front(); }

  broker::Room answer = broker::Room::Available;
  bool syncs = true;
  std::deque<broker::Sequence> unsynced;
};

class MemoryServer {
 public:
  class Peer : public Link {
   public:
    explicit Peer(MemoryServer& server) : server_(server) {}

    /// Like a socket, it passes on nothing while the conversation wants no input.
    void write(std::string_view bytes) {
      unsent.append(bytes);
      server_.run();
    }
    std::string read() { return std::exchange(received_, {}); }
    std::string whyEnded() const { return conversation->ending() ? conversation->ending()->reason : ""; }

    std::unique_ptr<Conversation> conversation;
    std::string unsent;
    bool reads = true;

   private:
    friend MemoryServer;

    Instant now() const override { return server_.now_; }
    void wake() override { woken_ = true; }
    void login(Credentials credentials, LoginCallback done) override {
      done(credentials.password == "wrong" ? std::nullopt : std::optional(Identity{credentials.user}));
    }

    /// Returns whether there was anything to do.
    bool serve() {
      if (!unsent.empty() && conversation->wantsInput()) {
        const std::string piece = unsent.substr(0, 64 << 10);
        unsent.erase(0, piece.size());
        conversation->receive(piece);
      } else if (woken_ && reads) {
        woken_ = false;
        std::string output;
        conversation->takeOutput(output);
        received_ += output;
      } else if (conversation->deadline().value_or(Instant::max()) <= now()) {
        conversation->onDeadline();
      } else {
        return false;
      }
      return true;
    }

    MemoryServer& server_;
    std::string received_;
    bool woken_ = true;
  };

  explicit MemoryServer(broker::Limits limits = {}) : broker(storage, std::move(limits)) { advance({}); }

  Peer& openWire() { return add(&Protocols::openWire); }
  Peer& stomp() { return add(&Protocols::stomp); }

  void run() {
    for (bool busy = true; busy;) {
      busy = broker.dispatch();
      for (Peer& peer : peers_) busy |= peer.serve();
      busy |= broker.wantsDispatch();
    }
  }

  void advance(Duration time) {
    const Instant end = now_ + time;
    do {
      now_ = std::min(end, now_ + std::chrono::seconds(1));
      broker.setTime(Timestamp(std::chrono::years(50) + std::chrono::duration_cast<Duration>(now_ - Instant())));
      run();
    } while (now_ < end);
  }

  SlowStorage storage;
  broker::Broker broker;

 private:
  Peer& add(decltype(&Protocols::stomp) make) {
    Peer& peer = peers_.emplace_back(*this);
    peer.conversation = (protocols_.*make)(peer, "memory");
    return peer;
  }

  Instant now_;
  Protocols protocols_{broker};
  std::list<Peer> peers_;
};

}  // namespace roost::protocols
