// Frees the oldest segments by copying what is live in them to the journal's end, a little at a time. Broker thread
// only.
#pragma once

#include "store/bodies.hpp"
#include "store/space.hpp"

namespace roost::store {

class Compactor {
 public:
  Compactor(journal::Journal& journal, Occupancy& occupancy, Bodies& bodies, const Space& space)
      : journal_(journal), occupancy_(occupancy), bodies_(bodies), space_(space) {}

  /// Starts a compaction if none is running and one is worth its copying. `transactions` counts all but its own.
  void plan(std::uint64_t transactions);
  bool isRunning() const { return job_.has_value(); }

  /// Copies about one batch.
  void step(broker::Contents& contents);

  bool canDiscard() const {
    return occupancy_.stretches().size() > 1 && occupancy_.stretches().front().liveBytes() == 0;
  }

  /// Gives up the oldest stretches that hold nothing live. The changes that emptied them must be sealed.
  void discard();

  std::uint64_t copiedBytes() const { return copiedBytes_; }

 private:
  struct Job {
    journal::Position goal = 0;  // the start of the first stretch to stay
    broker::Place last{};
    broker::Contents::Sweep sweep;
    journal::Position nextBatch = 0;
    journal::Position nextChange = 0;
    journal::Position payloadEnd = 0;
  };

  std::size_t chooseStretches() const;
  std::size_t mostRewarding(double copyingCost, std::uint64_t leastRewardBytes) const;
  Stretch remaining() const;
  void sweep(broker::Contents& contents);
  void moveBodies(std::size_t index);
  [[noreturn]] void throwUnreadable(journal::Position position) const;

  journal::Journal& journal_;
  Occupancy& occupancy_;
  Bodies& bodies_;
  const Space& space_;
  std::optional<Job> job_;
  std::uint64_t copiedBytes_ = 0;

  // Past this lie only copies. Copying those again would win their padding and waste as much, for ever.
  journal::Position lastActivity_ = 0;
  std::pair<std::uint64_t, std::uint64_t> activity_;  // transactions and live bytes, as they were then
};

}  // namespace roost::store
