// Every change to a journal's files, in the order that makes each safe against a power loss. One thread at a time.
//
// The segments form a ring. Those past the last batch are space set aside, so that a file system which others fill
// cannot take it away; one that falls before the start is renamed to come after the newest.
#pragma once

#include "journal/buffer.hpp"
#include "journal/segments.hpp"

namespace roost::journal {

/// How much space to hold beyond the last batch.
struct Provision {
  std::uint64_t segmentBytes = 0;  // of new ones
  Position wantedEnd = 0;          // add segments up to here,
  Position keptEnd = 0;            // and keep spare ones up to here,
  std::uint64_t limitBytes = 0;    // while all of them come to no more than this

  bool operator==(const Provision&) const = default;
};

/// The positions that have files.
struct Extent {
  Position start = 0;
  Position end = 0;
  std::uint64_t segments = 0;
  std::uint64_t largestSegmentBytes = 0;
  std::uint64_t obtainableBytes = 0;  // what the file system could add, leaving a margin for others
  std::uint64_t fileSystemBytes = 0;

  bool operator==(const Extent&) const = default;
};

/// A batch in memory whose payload is complete.
struct SealedBatch {
  Position position = 0;
  char* bytes = nullptr;
  std::uint32_t payloadBytes = 0;

  Position end() const { return position + roundUp(sizeof(BatchHeader) + payloadBytes); }
};

class Files {
 public:
  /// Begins a new run after recovery has found that the batches end at `end`.
  Files(platform::Disk& disk, Segments& segments, const Head& head, Position end,
        const std::vector<std::string>& leftovers);

  const Head& head() const { return head_; }
  Position synced() const { return synced_; }
  const Extent& extent() const { return extent_; }

  /// Writes and syncs batches that follow on from synced() and lie within the extent.
  void append(std::span<const SealedBatch> batches);

  /// Whether the batches up to `end` are few and have their space.
  bool isSmallAppend(Position end) const;

  /// Gives up what lies before `start`, and adds segments. `neededEnd` is reached whatever the limit and the margin.
  /// It deletes only one file at a time, since that is slow: returns true if more are left.
  bool arrange(Position start, const Provision& provision, Position neededEnd);

  /// Records how far the batches are synced, so that damage to the last of them is not taken for a torn tail, and
  /// deletes the spare segments that are not to be kept.
  void tidy(const Provision& provision, Position neededEnd);

  void close();

 private:
  bool retireOldSegments(const Provision& provision, Position& end);
  void addSegments(const Provision& provision, Position neededEnd, Position& end);
  void writeZerosAhead(Position end);
  void saveHead(Head head);
  void measure();
  Position oldestStart(Position end) const { return segments_.oldest().value_or(Segment{end}).start; }

  platform::Disk& disk_;
  Segments& segments_;
  std::shared_ptr<platform::Disk::File> headFile_;
  Head head_;
  Position synced_;
  Extent extent_;
  bool refused_ = false;  // the file system had no room for the last segment asked of it

  Buffer zeros_;
  Position zeroedEnd_ = 0;
  std::deque<Position> recycled_;  // the starts of the spare segments whose blocks have been written before
};

}  // namespace roost::journal
