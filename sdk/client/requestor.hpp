// Request and reply for one session, over a temporary queue that it keeps. Guarded by the link's lock.
#pragma once

#include "client/session_state.hpp"

namespace roost::client {

class Requestor {
 public:
  explicit Requestor(SessionState& session) : session_(session) {}

  ReceivedMessage request(Lock& lock, const Destination& destination, const OutgoingMessage& message, Duration timeout);

  /// Must be called before destruction.
  void dropReplyQueue(Lock& lock);

 private:
  ReceivedMessage exchange(Lock& lock, const Destination& destination, const OutgoingMessage& message,
                           Duration timeout);

  SessionState& session_;
  std::shared_ptr<ProducerState> producer_;
  std::unique_ptr<TemporaryState> replyQueue_;
  std::shared_ptr<ConsumerState> replies_;
};

}  // namespace roost::client
