// An administrator's walk through backlogs: to look, to purge or to replay.
#pragma once

#include "broker/client.hpp"
#include "broker/walk.hpp"

namespace roost::broker {

class BacklogScan final : public Scan {
 public:
  BacklogScan(Core& core, std::span<Backlog* const> backlogs, selector::Selector selector, Action action,
              const std::optional<Rights>& rights)
      : core_(core),
        walk_(core, backlogs, action == Action::Purge ? Walk::Order::OfArrivalWithDelayed : Walk::Order::OfArrival),
        selector_(std::move(selector)),
        action_(action),
        rights_(rights) {}

  Bookmark bookmark() const override { return walk_.bookmark(); }
  void startAt(const Bookmark& bookmark) override {
    firstBacklog_ = walk_.approach(bookmark);
    firstOrder_ = bookmark.order;
  }

  const Progress& step(std::size_t budget, const Visitor& visitor) override {
    for (; budget > 0 && !progress_.done; --budget) {
      const Walk::Status status = walk_.find();
      progress_.done = status == Walk::Status::Ended;
      if (status != Walk::Status::Found) break;
      const Slot slot = walk_.slot();
      const Room room = action_ == Action::Replay ? roomFor(core_.index[slot]) : Room::Available;
      if (room == Room::Busy) break;
      const bool chosen = chooses(core_.index[slot], visitor);
      walk_.pass();
      if (!chosen) continue;
      ++progress_.matched;
      if (action_ == Action::Purge) core_.index.remove(slot);
      if (action_ == Action::Replay) replay(slot, room);
    }
    note(core_.ledger.commit());
    return progress_;
  }

 private:
  bool chooses(const Entry& entry, const Visitor& visitor) {
    if (entry.backlog == firstBacklog_ && entry.order < firstOrder_) return false;
    if (action_ != Action::Look && entry.state == Entry::State::InFlight) return false;
    if (selector_.matchesAll() && !visitor) return true;
    const roost_message message = core_.index.read(entry);
    return selector_.matches(message) && (!visitor || visitor(message));
  }

  Room roomFor(const Entry& entry) {
    Storage& storage = core_.ledger.storage();
    return storage.room(storage.bodySize(entry.body), entry.has(Entry::Saved), Claimant::Handler);
  }

  void replay(Slot slot, Room room) {
    try {
      if (room == Room::Full) throw Refusal(Refusal::Cause::Limit, core_.ledger.storage().whyFull());
      note(core_.deadLetters.replay(slot, rights_, core_.now));
    } catch (const Refusal& refusal) {
      ++progress_.skipped;
      progress_.whySkipped = refusal.what();
    }
  }

  void note(Ticket ticket) { progress_.ticket = std::max(progress_.ticket, ticket); }

  Core& core_;
  Walk walk_;
  selector::Selector selector_;
  Action action_;
  const std::optional<Rights>& rights_;
  Slot firstBacklog_ = noSlot;
  Sequence firstOrder_ = 0;
  Progress progress_;
};

}  // namespace roost::broker
