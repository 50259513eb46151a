// A consumer at the far end of a connection: remembers its outstanding deliveries in the order written, and turns the
// client's acknowledgements into the broker's. Broker thread only; private to this module.
#pragma once

#include "protocols/directory.hpp"

#include <limits>
#include <vector>

namespace roost::protocols {

/// A consumer's deliveries from one serial to another, both included.
struct Range {
  Serial first = 0;
  Serial last = std::numeric_limits<Serial>::max();
};

class RemoteConsumer : public broker::Receiver, public std::enable_shared_from_this<RemoteConsumer> {
 public:
  using Seen = broker::Consumer::Seen;

  /// Nothing is delivered before setPrefetch or permitOne. Throws Refusal.
  RemoteConsumer(Connection& connection, const broker::ConsumerOptions& options);

  void setPrefetch(std::int64_t prefetch);
  void resume();

  /// Gives back all that no transaction holds: those up to `lastSeen` as `seen`, and the rest untouched.
  void close(Seen seen, Serial lastSeen = Range().last);

  bool isBrowser() const { return browser_; }

  /// Whether the serial lies within those given to this consumer, outstanding or not.
  bool issued(Serial serial) const { return serial >= issued_.first && serial <= issued_.last; }

  /// The oldest outstanding delivery, outside any transaction, for which `write` returned this.
  std::optional<Serial> find(std::size_t idHash) const;
  std::size_t count(Range range) const;

  // These pass over what a transaction holds.
  void acknowledge(Range range);
  void reject(Range range, std::string_view reason);
  void fail(Range range, std::string_view reason);
  void expire(Range range);

  /// The application has taken these, so they no longer count against the prefetch.
  void markTaken(Serial last);

  /// Hands deliveries to a transaction, which gives each back through `leaveTransaction`.
  void joinTransaction(Range range, const std::function<void(Serial, broker::Acknowledgement)>& join);
  void leaveTransaction(const std::vector<Serial>& serials, bool consumed);

  /// For a timer of its own, set through Connection::checkBy.
  virtual void onDeadline(Instant /*now*/) {}

 protected:
  /// Appends the message, or throws FormatError and appends nothing. Returns a hash of its id.
  virtual std::size_t write(const roost_message& message, bool firstInGroup, Serial serial, std::string& output) = 0;

  /// With a prefetch of zero, lets one more delivery through.
  void permitOne(bool permitted);
  bool isPermitted() const { return permitted_; }
  std::uint32_t prefetch() const { return prefetch_; }
  broker::Consumer& consumer() { return *consumer_; }
  Connection& connection() { return connection_; }

 private:
  enum class State : std::uint8_t { Outstanding, InTransaction, Gone };

  struct Entry {
    Serial serial;
    broker::DeliveryTag tag;
    std::size_t idHash;
    State state = State::Outstanding;
    bool taken = false;
  };

  void onDelivery(const broker::Delivery& delivery) final;
  std::size_t indexOf(Serial serial) const;
  void visit(Range range, auto&& action);
  void settle(Range range, auto&& action);
  void take(Entry& entry);
  void forget(Entry& entry);
  void tidy();

  Connection& connection_;
  const bool browser_;
  std::vector<Entry> entries_;  // by serial
  std::size_t head_ = 0;        // all before it are gone
  std::uint32_t live_ = 0;      // those not gone
  std::uint32_t taken_ = 0;     // of those, how many are taken
  // So that a run of cumulative acknowledgements takes linear time:
  Serial takenThrough_ = 0;
  Serial joinedThrough_ = 0;
  Range issued_{0, -1};
  std::uint32_t prefetch_ = 0;
  bool permitted_ = false;
  bool closed_ = false;
  std::unique_ptr<broker::Consumer> consumer_;
};

}  // namespace roost::protocols
