#include "journal/files.hpp"

#include <algorithm>

namespace roost::journal {
namespace {

constexpr std::uint64_t smallWriteBytes = 32 << 10;
constexpr std::uint64_t zerosAheadBytes = 128 << 10;  // more would show in the tail of a round trip's latency
constexpr std::uint64_t largestMarginBytes = 256 << 20;
constexpr int mostRemovalsAtOnce = 1;

}  // namespace

Files::Files(platform::Disk& disk, Segments& segments, const Head& head, Position end,
             const std::vector<std::string>& leftovers)
    : disk_(disk), segments_(segments), headFile_(disk.open(headName)), head_(head), synced_(end) {
  // A process that was killed leaves what it wrote readable but perhaps not durable. That goes for the name of a
  // new head too, although it says closed.
  disk_.syncFolder();
  segments_.distrust(head.synced, end);
  segments_.sync();

  Head next = head;
  ++next.run;
  next.closed = 0;
  saveHead(next);
  for (const std::string& name : leftovers) disk_.remove(name);
  measure();
}

void Files::append(std::span<const SealedBatch> batches) {
  for (const SealedBatch& batch : batches) {
    finishBatch(batch.bytes, {0, head_.salt, batch.position, synced_, head_.run, batch.payloadBytes});
    segments_.write(batch.position, {batch.bytes, batch.end() - batch.position});
  }
  const Position end = batches.back().end();
  if (isSmallAppend(end) && end >= zeroedEnd_) writeZerosAhead(end);
  segments_.sync();
  synced_ = end;
}

bool Files::isSmallAppend(Position end) const { return end - synced_ <= smallWriteBytes && end <= extent_.end; }

// The first write to a block also changes the file's metadata, which makes its sync take half as long again. So one
// sync pays for many small batches to come.
void Files::writeZerosAhead(Position end) {
  const auto segment = segments_.find(end);
  if (!segment) return;
  if (std::ranges::binary_search(recycled_, segment->start)) {
    zeroedEnd_ = segment->end();
    return;
  }
  if (zeros_.size() == 0) zeros_ = Buffer::zeroed(zerosAheadBytes);
  zeroedEnd_ = std::min(segment->end(), end + zerosAheadBytes);
  segments_.write(end, zeros_.bytes().first(zeroedEnd_ - end));
}

bool Files::arrange(Position start, const Provision& provision, Position neededEnd) {
  Head next = head_;
  if (start > head_.start) {
    next.start = start;
    saveHead(next);
  }
  const bool more = retireOldSegments(provision, next.end);
  addSegments(provision, neededEnd, next.end);
  if (next.end != head_.end) {
    disk_.syncFolder();
    saveHead(next);
  }
  measure();
  return more;
}

bool Files::retireOldSegments(const Provision& provision, Position& end) {
  while (!recycled_.empty() && recycled_.front() < head_.start) recycled_.pop_front();
  int removals = 0;
  for (auto old = segments_.oldest(); old && old->end() <= head_.start; old = segments_.oldest()) {
    const bool suits = old->size <= 4 * provision.segmentBytes && 4 * old->size >= provision.segmentBytes;
    const bool irreplaceable = extent_.obtainableBytes < provision.segmentBytes;
    if (end < provision.keptEnd && end - old->start <= provision.limitBytes && (suits || irreplaceable)) {
      segments_.recycleOldest(end);
      recycled_.push_back(end);
      end += old->size;
    } else if (++removals > mostRemovalsAtOnce) {
      return true;
    } else {
      segments_.removeOldest();
    }
  }
  return false;
}

void Files::addSegments(const Provision& provision, Position neededEnd, Position& end) {
  refused_ = false;
  while (end < std::max(provision.wantedEnd, neededEnd)) {
    std::uint64_t size = provision.segmentBytes;
    if (end >= neededEnd) {
      measure();
      const std::uint64_t allowed = provision.limitBytes - std::min(provision.limitBytes, end - oldestStart(end));
      size = roundDown(std::min({size, allowed, extent_.obtainableBytes}));
      if (size < provision.segmentBytes / 4) return;
    }
    while (!segments_.create({end, size})) {
      size = roundDown(size / 2);
      refused_ = end >= neededEnd || size == 0;
      if (refused_) return;
    }
    end += size;
  }
}

void Files::tidy(const Provision& provision, Position neededEnd) {
  Head next = head_;
  const Position keptEnd = std::min(provision.keptEnd, extent_.start + provision.limitBytes);
  int removals = 0;
  for (; next.end > neededEnd; ++removals) {
    const Segment spare = segments_.find(next.end - 1).value();
    const bool overLimit = next.end - extent_.start > provision.limitBytes;
    if (spare.start < neededEnd || (spare.start < keptEnd && !overLimit)) break;
    next.end = spare.start;
  }
  saveHead(next);
  for (; removals > 0; --removals) segments_.removeNewest();
  while (!recycled_.empty() && recycled_.back() >= next.end) recycled_.pop_back();
  measure();
}

void Files::close() {
  Head next = head_;
  next.closed = 1;
  saveHead(next);
}

void Files::saveHead(Head head) {
  head.synced = synced_;
  if (head == head_) return;
  writeHead(*headFile_, head);
  head_ = head;
}

void Files::measure() {
  const platform::Disk::Space space = disk_.space();
  const std::uint64_t margin = std::min(space.totalBytes / 32, largestMarginBytes);
  extent_ = {.start = oldestStart(head_.end),
             .end = head_.end,
             .segments = segments_.count(),
             .largestSegmentBytes = segments_.largestBytes(),
             .obtainableBytes = refused_ ? 0 : space.freeBytes - std::min(space.freeBytes, margin),
             .fileSystemBytes = space.totalBytes};
}

}  // namespace roost::journal
