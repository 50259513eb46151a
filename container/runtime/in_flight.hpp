// The deliveries that one pool in a worker has been sent and has not answered, and their order within lanes.
// Broker thread only.
#pragma once

#include "ipc/records.hpp"
#include "runtime/provider.hpp"

#include <vector>

namespace roost::runtime {

class InFlight {
 public:
  static constexpr std::uint32_t noEntry = UINT32_MAX;

  struct Entry {
    ipc::DeliveryId id{};  // None while it is free
    DeliveryTag tag{};
    std::uint32_t lane = 0;
    std::uint32_t next = noEntry;  // behind it in its lane
    std::uint32_t bytes = 0;
    std::uint32_t stateCopy = 0;
    bool cancelled = false;  // the feed has it back, so the worker's answer counts for nothing
  };

  struct Lane {
    std::uint32_t first = noEntry;
    std::uint32_t last = noEntry;
    bool wasCut = false;              // since its latest delivery
    std::uint32_t stateShortcut = 0;  // see StateCopies

    bool isEmpty() const { return first == noEntry; }
  };

  Lane& lane(std::uint32_t number) {
    if (number >= lanes_.size()) lanes_.resize(number + 1);
    return lanes_[number];
  }

  ipc::DeliveryId add(DeliveryTag tag, std::uint32_t lane, std::uint32_t stateCopy, std::size_t bytes);

  /// Null unless it is unanswered. Valid until the next `add`.
  Entry* find(ipc::DeliveryId id) {
    const std::size_t index = indexOf(id);
    return id != ipc::DeliveryId::None && index < entries_.size() && entries_[index].id == id ? &entries_[index]
                                                                                              : nullptr;
  }

  bool leadsItsLane(const Entry& entry) const {
    return entry.lane == 0 || lanes_[entry.lane].first == indexOf(entry.id);
  }

  /// Cancels the entries behind this one in its lane, and returns them in order.
  std::vector<Entry> cutBehind(Entry& entry);

  /// Cancels every entry.
  void cancelAll();

  void remove(Entry& entry);

  /// Those not cancelled, in the order that they were added.
  std::vector<Entry> outstanding() const;

  bool isEmpty() const { return free_.size() == entries_.size(); }
  std::uint32_t outstandingCount() const { return outstanding_; }
  std::size_t bytes() const { return bytes_; }

 private:
  // An id is a serial number above the entry's index.
  static constexpr int indexBits = 20;
  static std::uint32_t indexOf(ipc::DeliveryId id) { return static_cast<std::uint64_t>(id) & ((1 << indexBits) - 1); }

  void unlink(const Entry& entry);

  std::vector<Entry> entries_;
  std::vector<std::uint32_t> free_;
  std::vector<Lane> lanes_;
  std::uint64_t serial_ = 0;
  std::uint32_t outstanding_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace roost::runtime
