#include "store/space.hpp"

#include <bit>

namespace roost::store {
namespace {
constexpr std::uint64_t unlimited = UINT64_MAX / 4;
}

void Space::setLimit(std::optional<std::uint64_t> bytes) {
  limitBytes_ = std::clamp<std::uint64_t>(bytes.value_or(unlimited), 16 * chunkBytes_, unlimited);
}

void Space::review(std::uint64_t askedBytes) {
  const journal::Extent& extent = journal_.progress().extent;
  provision_.segmentBytes = chooseSegmentBytes();
  setReserves();

  // Segments made before the limit was lowered can be given up only by writing on to their end.
  const bool oversized = extent.largestSegmentBytes > limitBytes_ / 16;
  const std::uint64_t allowanceBytes = oversized ? 2 * extent.largestSegmentBytes : 0;
  provision_.limitBytes = limitBytes_ - journal::blockBytes + allowanceBytes;

  const journal::Position limitEnd = extent.start + provision_.limitBytes;
  const journal::Position fileSystemEnd = extent.end + extent.obtainableBytes;
  limitedByFileSystem_ = fileSystemEnd < limitEnd;
  capacityBytes_ = std::min(limitBytes_, fileSystemEnd - extent.start + journal::blockBytes);
  usableEnd_ = std::min(extent.end, limitEnd);
  ceiling_ = std::min(limitEnd, fileSystemEnd);
  if (ceiling_ < extent.end + segmentBytes() / 4 + journal::blockBytes) ceiling_ = usableEnd_;  // too small a segment

  const journal::Position reached = reach(askedBytes, broker::Claimant::Producer);
  tight_ = reached + 2 * segmentBytes() > ceiling_;
  provision_.wantedEnd = reached + segmentBytes() / 2 + 2 * journal_.unsyncedBytes();
  provision_.keptEnd = provision_.wantedEnd + toleratedDeadBytes() + occupancy_.total().liveBytes() / 8;
}

// Small segments keep the reserve small, and large ones keep a large journal's files few.
std::uint64_t Space::chooseSegmentBytes() const {
  const journal::Progress& progress = journal_.progress();
  const std::uint64_t usual =
      std::clamp<std::uint64_t>((journal_.end() - progress.start) / 32, 4 * chunkBytes_, 32 * chunkBytes_);
  const std::uint64_t largest = std::min(limitBytes_, progress.extent.fileSystemBytes) / 64;
  return std::bit_floor(std::max<std::uint64_t>(std::min(usual, largest), chunkBytes_ / 4));
}

void Space::setReserves() {
  // Compaction can win back any dead space beyond this much: it cannot touch the newest segment, and copying past live
  // data wastes a little in padding.
  const std::uint64_t unreclaimable = segmentBytes() + occupancy_.total().liveBytes() / 32;
  const std::uint64_t forCopying = std::max(occupancy_.largestLiveBytes(), segmentBytes());
  const std::uint64_t forRemovals = occupancy_.total().entryBytes / entryBytes * removalBytes;

  const std::uint64_t floor = forCopying + forRemovals + 2 * unreclaimable;
  const std::uint64_t forDeadLetters = segmentBytes() / 2;
  const std::uint64_t forHandlers = unreclaimable + segmentBytes() / 2;
  reserveBytes_[static_cast<std::size_t>(broker::Claimant::Reserve)] = floor;
  reserveBytes_[static_cast<std::size_t>(broker::Claimant::Handler)] = floor + forDeadLetters;
  reserveBytes_[static_cast<std::size_t>(broker::Claimant::Producer)] = floor + forDeadLetters + forHandlers;
}

}  // namespace roost::store
