// An append-only stream of batches, each of which survives whole or not at all, and only after all earlier ones. It
// does not know what they hold. Broker thread only, except that any thread may read segments().
#pragma once

#include "journal/cache.hpp"
#include "journal/reader.hpp"
#include "journal/writer.hpp"
#include "platform/prefetch.hpp"

namespace roost::journal {

class Journal {
 public:
  struct Options {
    std::uint64_t salt = 0;  // for a journal that is made now
    std::size_t chunkBytes = 1 << 20;
    std::function<void()> wake;  // called from the writer's thread when poll() has news; empty for no such thread
  };

  Journal(platform::Disk& disk, Options options);

  /// Shows the stored batches, changing nothing. Returns whether the journal was closed cleanly. Throws Damage.
  bool replay(const std::function<void(const Batch&)>& visit);

  /// After replay: cuts off a torn tail, makes the rest durable and readies the journal for appending.
  void open();

  /// Lets the open batch grow by `size` bytes without being moved again.
  void reserve(std::size_t size) {
    if (end_ + size > chunkEnd_) moveToNewChunk(size);
  }

  /// Adds `size` bytes to the open batch, at end(), for the caller to fill before the next append.
  char* append(std::size_t size) {
    reserve(size);
    char* const bytes = chunk_ + (std::exchange(end_, end_ + size) - chunkStart_);
    platform::prefetchForWriting(bytes, size);
    return bytes;
  }

  Position end() const { return end_; }
  Position openBatch() const { return openBatch_; }
  std::size_t openBytes() const { return end_ - openBatch_ - sizeof(BatchHeader); }
  std::uint64_t unsyncedBytes() const { return end_ - progress_.synced - sizeof(BatchHeader); }

  /// Whether sealing now would spare copying the open batch to a new chunk.
  bool isChunkFull() const { return end_ + options_.chunkBytes / 64 > chunkEnd_; }

  /// Ends the open batch, which is not empty, and gives it to the writer.
  void seal();

  /// Gives up the batches before `start` once all that is sealed has been synced.
  void discard(Position start);
  bool isDiscarding() const { return progress_.extent.start < discardedSegmentsEnd_ || progress_.start < start_; }

  /// Takes in what the writer has done. Returns false if there was no news.
  bool poll();
  const Progress& progress() const { return progress_; }

  /// The head that a copy of the synced batches would have. It is sound only if nothing is being discarded.
  Head snapshot() const;

  /// Where there is no file yet, an empty segment at the end of those that there are.
  Segment segmentAt(Position position) const;

  Segments& segments() { return segments_; }
  Cache& cache() { return cache_; }
  const Cache& cache() const { return cache_; }
  Writer& writer() { return *writer_; }

 private:
  /// On a thread of their own, unless the journal is to have no threads or the system has none left.
  std::launch readsAhead() const;
  void moveToNewChunk(std::size_t size);

  platform::Disk& disk_;
  Options options_;
  Segments segments_;
  Cache cache_;
  Survey survey_;
  Progress progress_;
  Position start_ = 0;
  Position discardedSegmentsEnd_ = 0;

  Position openBatch_ = 0;
  Position end_ = 0;
  char* chunk_ = nullptr;
  Position chunkStart_ = 0;
  Position chunkEnd_ = 0;

  std::optional<Writer> writer_;  // last, because its thread uses the cache's memory
};

}  // namespace roost::journal
