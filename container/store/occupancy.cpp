#include "store/occupancy.hpp"

#include <algorithm>

namespace roost::store {

void Occupancy::beginBatch(journal::Position batch, journal::Segment segment) {
  if (!stretches_.empty() && segment.start <= stretches_.back().segment.start) {
    stretches_.back().segment = segment;  // its file has been made since the stretch began
    return;
  }
  if (firstNumber_ + stretches_.size() > UINT32_MAX / 2) {
    throw std::overflow_error("the journal has gone through 2,147,483,647 segments since the start; start again");
  }
  stretches_.push_back({batch, segment});
}

void Occupancy::dropOldest(std::size_t count) {
  stretches_.erase(stretches_.begin(), stretches_.begin() + static_cast<std::ptrdiff_t>(count));
  firstNumber_ += count;
  recent_ = 0;
}

std::uint64_t Occupancy::largestLiveBytes() const {
  return std::ranges::max(stretches_, {}, &Stretch::liveBytes).liveBytes();
}

void Occupancy::find(journal::Position position) {
  recent_ = std::ranges::upper_bound(stretches_, position, {}, &Stretch::start) - stretches_.begin() - 1;
}

}  // namespace roost::store
