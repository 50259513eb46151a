// The broker's side of a Client: who it is, what it may do, what it owns and what it waits for.
#pragma once

#include "broker/client.hpp"
#include "broker/core.hpp"

namespace roost::broker {

class Party final : public Client {
 public:
  /// Why a commit could not be taken, and what would let it in.
  struct Hold {
    CommitResult::Status status = CommitResult::Status::Busy;
    std::string reason;
    bool byStorage = false;
    std::size_t bytes = 0;
    bool persistent = false;
    std::uint64_t relief = 0;
  };

  Party(Core& core, ClientOptions options, ClientEvents& events);
  ~Party() override;

  CommitResult commit(const Transaction& transaction) override;
  void awaitDurable(Ticket ticket) override;
  void checkSend(const Destination& destination) override;
  std::optional<std::int64_t> lastSequence(std::string_view producer) const override;
  std::unique_ptr<Consumer> consume(const ConsumerOptions& options, Receiver& receiver) override;
  Ticket unsubscribe(std::string_view clientId, std::string_view name) override;
  void createTemporary(const Destination& destination) override;
  void deleteTemporary(const Destination& destination) override;
  void watchTemporaries() override;
  std::unique_ptr<Scan> scan(const Destination& destination, std::string_view selector, Scan::Action action) override;
  bool administers(const Destination& destination) const override;

  const ClientOptions& options() const { return options_; }
  HandlerData* handler() const { return handler_; }
  Claimant claimant() const { return handler_ != nullptr ? Claimant::Handler : Claimant::Producer; }

  /// Throws Refusal unless this client may send to a destination that is not a composite.
  void checkMember(DestinationKind kind, std::string_view name) const;

  /// Tells the client what it has been waiting for, if that has come. Returns whether it still waits.
  bool notify();
  bool awaitsRoom() const { return hold_.has_value(); }
  std::optional<HeldBackReport> heldBack() const;

 private:
  using Right = std::vector<Destination> Rights::*;

  void hold(std::string_view envelope, std::size_t heldBytes) override;
  void letGo(std::size_t heldBytes) override;

  bool has(Right right, DestinationKind kind, std::string_view name) const;
  void require(Right right, const char* verb, const Destination& destination) const;
  void requireOwn(const Destination& temporary) const;
  void announceTemporary(const Destination& destination, bool exists);
  void removeTemporary(const Destination& destination);
  void startWaiting();

  // subscribing.cpp
  std::vector<Backlog*> existingQueues(const std::vector<Destination>& parts);
  std::shared_ptr<Feed> feedFor(const ConsumerOptions& options, const std::vector<Destination>& queues,
                                selector::Selector selector, bool shared);
  Backlog& subscribe(const ConsumerOptions& options, std::vector<Destination> topics, selector::Selector selector);
  Backlog* resumableSubscription(const ConsumerOptions& options, const Destination& destination, std::string_view name);

  Core& core_;
  ClientOptions options_;
  ClientEvents& events_;
  HandlerData* handler_ = nullptr;
  std::vector<Destination> temporaries_;
  Ticket lastSend_ = Ticket::None;  // later sends become visible after it, whatever their persistence
  std::optional<Ticket> awaited_;
  std::optional<Hold> hold_;
  std::optional<Timestamp> heldSince_;
  bool listed_ = false;
};

}  // namespace roost::broker
