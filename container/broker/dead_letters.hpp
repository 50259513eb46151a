// Moves messages to their dead-letter queues, and back.
#pragma once

#include "broker/handlers.hpp"

#include <deque>

namespace roost::broker {

class DeadLetters {
 public:
  DeadLetters(Ledger& ledger, Index& index, Directory& directory, Handlers& handlers)
      : ledger_(ledger), index_(index), directory_(directory), handlers_(handlers) {}

  /// Dead-letters an entry and ends the open transaction. While the disk has no room, the entry waits where it is.
  Ticket bury(Slot slot, std::string_view reason, std::string_view handler, Timestamp now);

  /// The same, except that what expires in a temporary queue or a non-durable subscription is only counted.
  Ticket expire(Slot slot, Timestamp now);

  bool hasWaiting() const { return !waiting_.empty(); }

  /// Buries up to `budget` of those that wait. Returns whether it stopped for the budget, not for want of room.
  bool buryWaiting(Timestamp now, std::size_t budget);

  /// Returns a dead letter to its origin. Throws Refusal if that is gone or `rights` forbid sending there.
  Ticket replay(Slot slot, const std::optional<Rights>& rights, Timestamp now);

 private:
  struct Sentence {
    EntryRef entry;
    std::string reason;
    std::string handler;
  };

  bool hasRoomFor(const Entry& entry);
  Ticket move(Slot slot, std::string_view reason, std::string_view handler, Timestamp now);
  Backlog& originOf(const roost_message& letter, const Backlog& deadQueue, const std::optional<Rights>& rights);

  /// Replaces an entry with one for `message` in another backlog.
  Ticket replace(Slot slot, const roost_message& message, Backlog& target, Timestamp now);

  Ledger& ledger_;
  Index& index_;
  Directory& directory_;
  Handlers& handlers_;
  std::deque<Sentence> waiting_;
  std::string properties_;
  std::string envelope_;
};

}  // namespace roost::broker
