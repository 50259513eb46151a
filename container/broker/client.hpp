// One party's access to the broker: a connection, a handler or an administrator's request. Every right is checked
// here. Broker thread only; members throw Refusal.
#pragma once

#include "broker/transaction.hpp"

#include <memory>

namespace roost::broker {

struct ClientOptions {
  std::string name;              // for status: "openwire 127.0.0.1:50412"
  std::string user;              // empty when nobody logged in
  std::optional<Rights> rights;  // empty for all rights
  std::string clientId;          // JMS client id; refused while another client has it

  /// Makes this a handler's client, which owns that name's subscription, state and timers. It may have one consumer
  /// at a time.
  std::string handler;
  std::string renamedFrom;           // takes over what that name owned, unless `handler` already owns something
  std::optional<Duration> stateTtl;  // a group's state goes this long after its last change
};

/// Called only from Broker::dispatch, and free to use the broker, though not to destroy the client.
class ClientEvents {
 public:
  virtual ~ClientEvents() = default;

  /// The lowest ticket given to Client::awaitDurable is durable.
  virtual void onDurable() {}

  /// A commit that was Busy or Full is worth trying again.
  virtual void onRoom() {}

  /// Follows Client::watchTemporaries. Unlike the others it comes at once, from inside the call that made the change,
  /// so before any message that names the destination. It must not use the broker.
  virtual void onTemporary(const Destination& /*destination*/, bool /*exists*/) {}
};

/// A walk through the messages of a queue, oldest first, a little at a time so that nobody else waits. It passes over
/// those that a consumer holds, unless it only looks.
class Scan {
 public:
  enum class Action {
    Look,
    Purge,
    Replay  // returns a dead letter to its origin
  };

  /// Says whether to act on a message that the selector matched. Must not use the broker.
  using Visitor = std::function<bool(const roost_message& message)>;

  struct Progress {
    std::uint64_t matched = 0;  // chosen by the selector and the visitor
    std::uint64_t skipped = 0;  // of those, how many could not be replayed
    std::string whySkipped;     // the latest reason
    Ticket ticket = Ticket::None;
    bool done = false;
  };

  virtual ~Scan() = default;

  /// From within a visitor, marks the message that it is being shown.
  virtual Bookmark bookmark() const = 0;

  /// Before the first step: starts at that message, or where it would be. Throws Refusal if its queue has gone from
  /// among others, which leaves no way to tell which of them came before it.
  virtual void startAt(const Bookmark& bookmark) = 0;

  /// Examines up to `budget` messages. Without a visitor, every match is chosen.
  virtual const Progress& step(std::size_t budget, const Visitor& visitor = {}) = 0;
};

/// Destroy a client after its consumers, scans and open transactions. That deletes its temporary destinations.
class Client {
 public:
  virtual ~Client() = default;

  /// An empty transaction's ticket covers everything committed before it, by anyone.
  virtual CommitResult commit(const Transaction& transaction) = 0;
  CommitResult send(std::string_view envelope) { return commit({.sends = {&envelope, 1}}); }

  /// Asks for one ClientEvents::onDurable.
  virtual void awaitDurable(Ticket ticket) = 0;

  /// Throws what a send to this destination would.
  virtual void checkSend(const Destination& destination) = 0;

  /// The last ProducerMark committed for this producer, across restarts, for a day.
  virtual std::optional<std::int64_t> lastSequence(std::string_view producer) const = 0;

  virtual std::unique_ptr<Consumer> consume(const ConsumerOptions& options, Receiver& receiver) = 0;

  /// Deletes an inactive durable subscription with its backlog. An empty `clientId` names a handler's. Another
  /// user's is refused, unless this client has the admin right to its topic.
  virtual Ticket unsubscribe(std::string_view clientId, std::string_view name) = 0;

  virtual void createTemporary(const Destination& destination) = 0;
  virtual void deleteTemporary(const Destination& destination) = 0;

  /// Reports every temporary destination that exists, and from then on each change.
  virtual void watchTemporaries() = 0;

  /// Looking needs the receive or admin right; the other actions need admin, and a replay the right to send to each
  /// origin. For a topic it walks the backlog of each durable subscription in turn.
  virtual std::unique_ptr<Scan> scan(const Destination& destination, std::string_view selector, Scan::Action) = 0;

  /// Whether this client may administer (purge, replay, see in status) the destination.
  virtual bool administers(const Destination& destination) const = 0;

 private:
  friend class OpenTransaction;
  virtual void hold(std::string_view envelope, std::size_t heldBytes) = 0;
  virtual void letGo(std::size_t heldBytes) = 0;
};

}  // namespace roost::broker
