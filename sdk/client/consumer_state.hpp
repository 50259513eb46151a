// A consumer or browser: what it asks of the broker, and when it acknowledges. Guarded by the link's lock.
#pragma once

#include "client/inbox.hpp"
#include "client/link.hpp"
#include "openwire/conversion.hpp"

#include <roost/client/consumer.hpp>

namespace roost::client {

class SessionState;

struct ConsumerSpec {
  Destination destination;
  ConsumerOptions options;
  std::string subscription;
  bool browser = false;
  /// Takes the replies to Session::request, which are outside the session's mode and the connection's stop().
  bool forReplies = false;
};

class ConsumerState final : public Resource {
 public:
  ConsumerState(std::shared_ptr<SessionState> session, ConsumerSpec spec);

  SessionState& session() const { return *session_; }
  Link& link() const { return link_; }
  void open(Lock& lock) { link_.attach(lock, id_, *this, *announced_); }

  /// Takes the next message that the program may have now, if one has arrived.
  std::optional<ReceivedMessage> tryReceive();
  std::optional<ReceivedMessage> receive(Lock& lock, Duration timeout);
  bool isReady() const;
  bool hasFailed() const { return announced_->failure.has_value(); }
  /// `never` unless it pauses after a rollback.
  Instant pausedUntil() const { return pausedUntil_; }

  void setListener(std::shared_ptr<Consumer::Listener>& swapped);
  const std::shared_ptr<Consumer::Listener>& listener() const { return listener_; }

  /// In the automatic modes, marks what was received as done with.
  void onProcessed();
  bool hasReceived() const { return inbox_.received() > inbox_.consumed(); }
  void acknowledgeReceived();
  void acknowledge(const Message& message);
  /// For a commit: acknowledges within the transaction, and afterwards forgets.
  void acknowledgeIn(const openwire::TransactionId& transaction);
  void forgetReceived() { inbox_.remove(0, inbox_.received()); }
  void replay(std::string_view reason);

  /// No more messages reach the program.
  void stop();
  bool isStopped() const { return stopped_; }
  /// Gives back to the broker what is unacknowledged.
  void remove(Lock& lock);

  void announce() override;
  void onLost() override;
  void beforeWriting() override;
  void onDispatch(const openwire::MessageDispatch& dispatch) override;
  void onClosedByBroker() override;

 private:
  openwire::ConsumerId consumerId() const;
  bool isAutomatic() const;
  void pull(Instant deadline);
  void post(Inbox::Ack ack);
  void confirm(Inbox::Ack ack);
  void discard(Inbox::Ack::Type type, std::size_t index, std::string_view reason = {});
  void acknowledgeConsumed();

  std::shared_ptr<SessionState> session_;
  Link& link_;
  ConsumerSpec spec_;
  std::int64_t id_;
  int prefetch_;
  std::size_t batchSize_;  // acknowledging this many keeps the broker sending
  std::shared_ptr<Tally> announced_ = std::make_shared<Tally>();
  std::shared_ptr<Tally> acknowledgements_ = std::make_shared<Tally>();
  openwire::MessageConverter converter_{maxIncomingBytes};
  Inbox inbox_;
  std::shared_ptr<Consumer::Listener> listener_;
  Instant pausedUntil_ = never;
  bool holdsBack_ = false;
  bool pulling_ = false;
  bool browsed_ = false;
  bool stopped_ = false;
  bool removed_ = false;
};

}  // namespace roost::client
