// A transaction that a client builds up frame by frame. Destroying it rolls it back, which leaves its deliveries
// outstanding with their consumers. Broker thread only; private to this module.
#pragma once

#include "protocols/remote_consumer.hpp"

namespace roost::protocols {

class RemoteTransaction {
 public:
  explicit RemoteTransaction(broker::Client& client) : work_(std::in_place, client) {}
  RemoteTransaction(const RemoteTransaction&) = delete;
  RemoteTransaction& operator=(const RemoteTransaction&) = delete;
  ~RemoteTransaction() { finish(false); }

  /// Throws Refusal.
  void send(std::string envelope);
  void acknowledge(RemoteConsumer& consumer, Range range) { join(consumer, range, false); }

  /// At the commit, charges each of these an attempt.
  void fail(RemoteConsumer& consumer, Range range) { join(consumer, range, true); }

  /// Rolls back now, and ignores what follows; the client learns why when it commits.
  void abandon(std::string_view reason);
  const std::string& whyAbandoned() const { return whyAbandoned_; }

  /// Not once it is abandoned. Throws Refusal.
  broker::CommitResult commit();

  Instant lastUse;

 private:
  struct Share {
    std::shared_ptr<RemoteConsumer> consumer;  // one that is closed meanwhile lasts until the transaction ends
    bool failed;
    std::vector<Serial> serials;
  };

  void join(RemoteConsumer& consumer, Range range, bool failed);
  void finish(bool committed);

  std::optional<broker::OpenTransaction> work_;
  std::vector<Share> shares_;
  std::string whyAbandoned_;
};

inline constexpr std::string_view refusedByClient = "the client refused it (NACK)";

}  // namespace roost::protocols
