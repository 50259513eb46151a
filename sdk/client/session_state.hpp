// A session: its producers and consumers, its transaction and the thread of its listeners. Guarded by the link's lock.
// It and its members hold each other until they are closed, which their handles see to.
#pragma once

#include "client/connection_state.hpp"
#include "client/consumer_state.hpp"
#include "client/producer_state.hpp"

namespace roost::client {

class Requestor;

/// Lets closing go through all its steps, and then report the first that failed.
class FirstFailure {
 public:
  void attempt(auto step) {
    try {
      step();
    } catch (const Error& error) {
      if (!failure_) failure_ = error;
    }
  }
  void rethrow() const {
    if (failure_) throw Error(*failure_);
  }

 private:
  std::optional<Error> failure_;
};

class SessionState final : public Resource, public std::enable_shared_from_this<SessionState> {
 public:
  SessionState(std::shared_ptr<ConnectionState> connection, SessionMode mode);

  Link& link() const { return connection_->link(); }
  const std::shared_ptr<ConnectionState>& connection() const { return connection_; }
  std::int64_t id() const { return id_; }
  SessionMode mode() const { return mode_; }
  bool isDelivering() const { return connection_->isStarted(); }
  void throwIfClosed() const;

  void open(Lock& lock);
  void close(Lock& lock);

  std::shared_ptr<ProducerState> addProducer(Lock& lock, std::optional<Destination> destination,
                                             const ProducerOptions& options);
  std::shared_ptr<ConsumerState> addConsumer(Lock& lock, ConsumerSpec spec);
  void closeProducer(Lock& lock, const std::shared_ptr<ProducerState>& producer);
  void closeConsumer(Lock& lock, const std::shared_ptr<ConsumerState>& consumer);
  std::shared_ptr<Requestor>& requestor() { return requestor_; }

  void acknowledge();
  void recover(std::string_view reason);

  /// Begins one if none is open.
  openwire::TransactionId transaction();
  bool isTransactionLost() const { return transactionLost_; }
  void onReceivedLost() { transactionLost_ = mode_ == SessionMode::Transacted; }
  void commit(Lock& lock);
  void rollback(Lock& lock, std::string_view reason);

  // In listening.cpp
  void startListening();
  /// Waits until no listener runs, unless the caller is one.
  void awaitListener(Lock& lock);

  void announce() override;
  void onLost() override;

 private:
  void requireTransacted(bool wanted, const char* call) const;
  openwire::TransactionInfo transactionCommand(openwire::TransactionInfo::Operation operation);
  void removeStoppedConsumers(Lock& lock);

  void listen();
  std::shared_ptr<ConsumerState> awaitReadyConsumer(Lock& lock);
  void callListener(Lock& lock, ConsumerState& consumer);

  std::shared_ptr<ConnectionState> connection_;
  SessionMode mode_;
  std::int64_t id_;
  bool closed_ = false;
  std::vector<std::shared_ptr<ProducerState>> producers_;
  std::vector<std::shared_ptr<ConsumerState>> consumers_;
  std::shared_ptr<Requestor> requestor_;

  std::int64_t transaction_ = 0;  // 0 while the broker knows of none
  bool transactionLost_ = false;  // with the socket

  std::thread listening_;
  std::thread::id listenerThread_;  // while a listener runs
  std::uint64_t listenerCalls_ = 0;
  int awaitingListener_ = 0;
  std::size_t nextToServe_ = 0;
};

}  // namespace roost::client
