// A producer: stamps, numbers and sends messages, and counts their confirmations. Guarded by the link's lock.
#pragma once

#include "client/link.hpp"
#include "openwire/conversion.hpp"

#include <roost/client/producer.hpp>

namespace roost::client {

class SessionState;

class ProducerState final : public Resource {
 public:
  enum class Wait {
    IfPersistent,  // as JMS's send does
    Later,         // until flush()
    ForReply       // the reply will do, and the session's transaction has no part in it
  };

  ProducerState(std::shared_ptr<SessionState> session, std::optional<Destination> destination,
                const ProducerOptions& options);

  SessionState& session() const { return *session_; }
  Link& link() const { return link_; }
  void open(Lock& lock) { link_.attach(lock, id_, *this, *announced_); }

  /// `message` as it is to be sent now. A null `destination` is the producer's own.
  roost_message prepare(const OutgoingMessage& message, const Destination* destination) const;
  roost_message prepareForward(const Message& message) const;
  void send(Lock& lock, const roost_message& message, Wait wait);
  void flush(Lock& lock, Instant deadline);

  Tally& pipelined() const { return *pipelined_; }
  std::string messageId(std::int64_t ahead = 0) const;

  void remove(Lock& lock);
  void announce() override;

 private:
  openwire::ProducerId producerId() const;

  std::shared_ptr<SessionState> session_;
  Link& link_;
  std::optional<Destination> destination_;
  OutgoingMessage::Defaults defaults_;
  std::int64_t id_;
  std::int64_t sequence_ = 0;
  std::shared_ptr<Tally> announced_ = std::make_shared<Tally>();
  std::shared_ptr<Tally> pipelined_ = std::make_shared<Tally>();
  openwire::MessageConverter converter_{0};
  bool hasUnconfirmable_ = false;  // sent with no answer asked for, since the last flush
  bool removed_ = false;
};

}  // namespace roost::client
