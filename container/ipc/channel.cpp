#include "ipc/channel.hpp"

#include "platform/file_descriptor.hpp"

#include <sys/mman.h>

namespace roost::ipc {
namespace {

// In order: the delivery ring, the orders, the reports with the slots and the end guard, and the result ring.
constexpr std::size_t ringBytes = 1 << 20;
constexpr std::size_t largestPageBytes = 64 << 10;
constexpr std::size_t readOnlyBytes = ringBytes + largestPageBytes;
static_assert(sizeof(Orders) <= largestPageBytes);

}  // namespace

std::size_t Channel::sizeFor(std::uint32_t slots) {
  const std::size_t reportBytes = sizeof(Reports) + slots * sizeof(Slot) + sizeof guardValue;
  return readOnlyBytes + (reportBytes / largestPageBytes + 1) * largestPageBytes + ringBytes;
}

Channel::Channel(int memory, std::size_t offset, std::uint32_t slots, Side side) {
  const std::size_t size = sizeFor(slots);
  void* const start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory, static_cast<off_t>(offset));
  if (start == MAP_FAILED) platform::throwErrno("cannot map a handler's shared memory");
  mapping_ = {static_cast<char*>(start), size};
  orders_ = reinterpret_cast<Orders*>(&mapping_[ringBytes]);
  reports_ = reinterpret_cast<Reports*>(&mapping_[readOnlyBytes]);
  slots_ = {reinterpret_cast<Slot*>(reports_ + 1), slots};
  endGuard_ = reinterpret_cast<std::atomic<std::uint64_t>*>(slots_.data() + slots);
  if (side == Side::Container) {
    reports_->guard = guardValue;
    *endGuard_ = guardValue;
  } else {
    ::mprotect(start, readOnlyBytes, PROT_READ);
    ::madvise(start, size, MADV_DONTFORK);
  }
}

Channel::~Channel() { ::munmap(mapping_.data(), mapping_.size()); }

RingMemory Channel::deliveries() const {
  return {&orders_->deliveriesWritten, &reports_->deliveriesRead, mapping_.first(ringBytes)};
}

RingMemory Channel::results() const {
  return {&reports_->resultsWritten, &orders_->resultsRead, mapping_.last(ringBytes)};
}

}  // namespace roost::ipc
