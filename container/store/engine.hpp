// The store on any disk, with or without a writer thread: turns the broker's changes into batches, and back at a
// start. Broker thread only.
#pragma once

#include "store/compactor.hpp"
#include "store/types.hpp"

namespace roost::store {

class Engine final : public broker::Storage {
 public:
  Engine(platform::Disk& disk, const Limits& limits, journal::Journal::Options options);

  /// These are as in Store.
  Recovery recover(broker::Contents& contents);
  void setLimits(const Limits& limits);
  bool poll();
  bool flush(Leisure leisure = Leisure::Busy);
  bool canShrink() const { return bodies_.canShrink() || journal_.cache().canShrink(); }
  void shrink();
  void close();
  Statistics statistics() const;
  bool isFull() const { return full_; }

  /// While pinned, no more of the journal is given up.
  void pin(bool pinned);
  journal::Journal& journal() { return journal_; }

  broker::Room room(std::size_t bytes, bool persistent, broker::Claimant claimant) override;
  void expect(std::size_t bytes) override { journal_.reserve(bytes); }
  std::string whyFull() const override;
  broker::BodyId addBody(std::string_view envelope, bool persistent, std::uint32_t references) override;
  std::uint32_t releaseBody(broker::BodyId body) override { return bodies_.release(body); }
  std::uint32_t bodySize(broker::BodyId body) const override { return bodies_.size(body); }
  std::string_view readBody(broker::BodyId body) override { return bodies_.read(body); }
  void prefetchBody(broker::BodyId body) const override { bodies_.prefetch(body); }
  broker::Place saveEntry(broker::Slot slot, const broker::SavedEntry& entry, broker::Place previous) override;
  void removeEntry(broker::Slot slot, broker::Place previous) override;
  broker::Place saveRecord(broker::Slot slot, std::string_view record, broker::Place previous,
                           std::size_t previousSize) override;
  void removeRecord(broker::Slot slot, broker::Place previous, std::size_t previousSize) override;
  void commit(broker::Sequence first, broker::Sequence sequence) override;
  broker::Sequence firstUnsynced() const override {
    return unsynced_.empty() ? broker::noSequence : unsynced_.front().first;
  }

 private:
  struct Unsynced {
    journal::Position batch;
    broker::Sequence first;
  };

  void replay(const journal::Batch& batch, broker::Contents& contents);
  void beginBatch(journal::Position position);
  char* appendChange(std::size_t size) {
    inTransaction_ = true;
    return journal_.append(size);
  }
  void sealIfLarge();
  void seal();
  void review();
  void takeNews();
  broker::Room lackOfRoom(std::size_t bytes, broker::Claimant claimant);
  bool isMakingRoom() const;
  bool mayCompact() const;
  bool isCompactionsTurn() const;
  bool fitsOnHeap(std::size_t bytes) const { return bodies_.heapBytes() + bytes <= limits_.memoryBytes / 4 * 3; }

  platform::Disk& disk_;
  std::size_t chunkBytes_;
  journal::Journal journal_;
  Occupancy occupancy_;
  Bodies bodies_;
  Space space_;
  Compactor compactor_;
  broker::Contents* contents_ = nullptr;  // null unless the journal is open
  Limits limits_;
  std::uint64_t unsyncedLimitBytes_ = 0;

  std::deque<Unsynced> unsynced_;
  bool inTransaction_ = false;
  bool compacting_ = false;
  bool pinned_ = false;
  bool full_ = false;
  std::uint64_t askedBytes_ = 0;        // the largest request turned away since the news before last,
  std::uint64_t latelyAskedBytes_ = 0;  // and since the last
  std::uint64_t liveBytesAtNews_ = 0;
  std::uint64_t transactions_ = 0;
  journal::Position firstPosition_ = 0;
  journal::Position compactedUpTo_ = 0;  // the journal's end after the last step that copied anything
};

}  // namespace roost::store
