// What is to be written to one client. Replies keep their order, and each waits until all that the client did before
// it is durable; deliveries pass them. Broker thread only; private to this module.
#pragma once

#include "broker/broker.hpp"

#include <algorithm>
#include <deque>
#include <string>

namespace roost::protocols {

/// Empties a buffer, and frees it if one large message would otherwise pin its memory.
inline void recycle(std::string& buffer) {
  constexpr std::size_t keptBytes = 1 << 20;
  if (buffer.capacity() > keptBytes) std::string().swap(buffer);
  buffer.clear();
}

class Outbox {
 public:
  explicit Outbox(const broker::Broker& broker) : broker_(broker) {}

  /// What can be written now. Deliveries are appended to it.
  std::string& ready() { return ready_; }
  const std::string& ready() const { return ready_; }

  void noteChange(broker::Ticket ticket) { latest_ = std::max(latest_, ticket); }
  void reply(std::string_view bytes);

  /// Output that can neither wait nor be paused.
  void notify(std::string_view bytes);

  /// Makes ready the replies whose changes are durable.
  void release();

  /// The ticket that the next reply, or else the latest change, is waiting for.
  std::optional<broker::Ticket> awaited() const;

  /// The replies and notices that have not been taken.
  std::size_t backlogBytes() const { return waiting_.size() + readyBacklogBytes_; }

  void take(std::string& buffer);

 private:
  struct Mark {
    broker::Ticket ticket;
    std::size_t bytes;
  };

  const broker::Broker& broker_;
  broker::Ticket latest_ = broker::Ticket::None;
  std::string ready_;
  std::size_t readyBacklogBytes_ = 0;
  std::string waiting_;
  std::deque<Mark> marks_;  // they divide up waiting_
};

}  // namespace roost::protocols
