// Shares out the disk: how large segments are, how much is held in reserve, and who may write how far. Only space that
// has already been set aside is promised. Broker thread only.
#pragma once

#include "journal/journal.hpp"
#include "store/occupancy.hpp"

#include <array>

namespace roost::store {

class Space {
 public:
  /// Every size here is a multiple or fraction of the journal's `chunkBytes`.
  Space(const journal::Journal& journal, const Occupancy& occupancy, std::size_t chunkBytes)
      : journal_(journal), occupancy_(occupancy), chunkBytes_(chunkBytes) {}

  void setLimit(std::optional<std::uint64_t> bytes);

  /// Works the figures out again. `askedBytes` is the largest request that has lately been turned away.
  void review(std::uint64_t askedBytes);

  bool fits(std::size_t bytes, broker::Claimant claimant) const { return reach(bytes, claimant) <= usableEnd_; }
  bool wouldFitByGrowing(std::size_t bytes, broker::Claimant claimant) const {
    return reach(bytes, claimant) <= ceiling_;
  }

  /// Whether producers are held back, or soon will be, unless compaction makes room.
  bool isTight() const { return tight_; }
  bool isLimitedByFileSystem() const { return limitedByFileSystem_; }

  const journal::Provision& provision() const { return provision_; }
  std::uint64_t segmentBytes() const { return provision_.segmentBytes; }
  std::uint64_t batchBytes() const { return std::min<std::uint64_t>(segmentBytes(), chunkBytes_) / 2; }
  std::uint64_t capacityBytes() const { return capacityBytes_; }

  /// Less dead space than this is not worth a compaction, unless space is tight.
  std::uint64_t toleratedDeadBytes() const { return std::min<std::uint64_t>(32 * chunkBytes_, capacityBytes_ / 8); }

 private:
  // A body counts twice, because compaction must be able to copy it.
  journal::Position reach(std::size_t bytes, broker::Claimant claimant) const {
    return journal_.end() + 2 * bytes + reserveBytes_[static_cast<std::size_t>(claimant)];
  }
  std::uint64_t chooseSegmentBytes() const;
  void setReserves();

  const journal::Journal& journal_;
  const Occupancy& occupancy_;
  std::size_t chunkBytes_;
  std::uint64_t limitBytes_ = 0;

  journal::Provision provision_;
  std::array<std::uint64_t, 3> reserveBytes_{};  // that each claimant must leave
  journal::Position usableEnd_ = 0;
  journal::Position ceiling_ = 0;
  std::uint64_t capacityBytes_ = 0;
  bool tight_ = false;
  bool limitedByFileSystem_ = false;
};

}  // namespace roost::store
