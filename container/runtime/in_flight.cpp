#include "runtime/in_flight.hpp"

#include <algorithm>
#include <cassert>

namespace roost::runtime {

ipc::DeliveryId InFlight::add(DeliveryTag tag, std::uint32_t laneNumber, std::uint32_t stateCopy, std::size_t bytes) {
  if (free_.empty()) {
    assert(entries_.size() < (1 << indexBits));
    free_.push_back(static_cast<std::uint32_t>(entries_.size()));
    entries_.emplace_back();
  }
  const std::uint32_t index = free_.back();
  free_.pop_back();
  const auto id = static_cast<ipc::DeliveryId>(++serial_ << indexBits | index);
  entries_[index] = {
      .id = id, .tag = tag, .lane = laneNumber, .bytes = static_cast<std::uint32_t>(bytes), .stateCopy = stateCopy};
  if (laneNumber != 0) {
    Lane& joined = lane(laneNumber);
    (joined.isEmpty() ? joined.first : entries_[joined.last].next) = index;
    joined.last = index;
    joined.wasCut = false;
  }
  ++outstanding_;
  bytes_ += entries_[index].bytes;
  return id;
}

std::vector<InFlight::Entry> InFlight::cutBehind(Entry& entry) {
  std::vector<Entry> followers;
  if (entry.lane == 0) return followers;
  for (std::uint32_t index = std::exchange(entry.next, noEntry); index != noEntry; index = entries_[index].next) {
    entries_[index].cancelled = true;
    --outstanding_;
    followers.push_back(entries_[index]);
  }
  lanes_[entry.lane].last = indexOf(entry.id);
  lanes_[entry.lane].wasCut = true;
  return followers;
}

void InFlight::cancelAll() {
  for (Entry& entry : entries_) entry.cancelled = true;
  lanes_.clear();
  outstanding_ = 0;
}

void InFlight::remove(Entry& entry) {
  if (!entry.cancelled) {
    --outstanding_;
    if (entry.lane != 0) unlink(entry);
  }
  bytes_ -= entry.bytes;
  free_.push_back(indexOf(std::exchange(entry.id, ipc::DeliveryId::None)));
}

void InFlight::unlink(const Entry& entry) {
  Lane& left = lanes_[entry.lane];
  std::uint32_t* link = &left.first;
  std::uint32_t before = noEntry;
  while (*link != indexOf(entry.id)) link = &entries_[before = *link].next;
  *link = entry.next;
  if (entry.next == noEntry) left.last = before;
}

std::vector<InFlight::Entry> InFlight::outstanding() const {
  std::vector<Entry> found;
  std::ranges::copy_if(entries_, std::back_inserter(found),
                       [](const Entry& entry) { return entry.id != ipc::DeliveryId::None && !entry.cancelled; });
  std::ranges::sort(found, {}, &Entry::id);
  return found;
}

}  // namespace roost::runtime
