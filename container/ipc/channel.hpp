// The memory that the container shares with a worker for one handler: a ring each way, the bells, and what each
// instance is doing, which the container can still read after the worker has died.
#pragma once

#include "ipc/bell.hpp"
#include "ipc/records.hpp"

#include <array>

namespace roost::ipc {

using platform::cacheLineBytes;

/// What the container writes. The worker maps it, and the delivery ring, read-only.
struct Orders {
  std::atomic<std::uint64_t> deliveriesWritten;
  std::atomic<std::uint64_t> deliveryCount;  // of records, including any that do not fit on the ring yet
  std::atomic<std::uint32_t> closed;         // while set, return deliveries without running them
  std::atomic<std::uint32_t> recalls;        // when it changes, return those that have not started
  std::atomic<std::uint32_t> stopRequested;
  alignas(cacheLineBytes) std::atomic<std::uint64_t> resultsRead;
};

enum class Activity : std::uint32_t { Idle, Constructing, Calling, Publishing, Settling, Destroying };

/// One thread of the pool.
struct alignas(cacheLineBytes) Slot {
  std::atomic<std::uint64_t> task;  // a DeliveryId for a call; otherwise any number that differs from the last
  std::atomic<Activity> activity;
  std::atomic<std::int32_t> thread;
  std::atomic<std::uint32_t> hasInstance;
};

struct Counter {
  std::atomic<std::uint64_t> value;
  std::array<char, 120> name;  // padded with zeros
};

enum class ContainerSleep : std::uint32_t {
  Awake,
  Dozing,  // it looks again within a millisecond, so wake it only for more work
  Asleep
};

/// What the worker writes. A handler can overwrite it by accident, so the container believes none of it unchecked.
struct Reports {
  static constexpr std::size_t maxCounters = 256;

  std::atomic<std::uint64_t> guard;
  std::atomic<std::uint64_t> deliveriesRead;
  std::atomic<std::uint64_t> resultsWritten;
  alignas(cacheLineBytes) std::atomic<ContainerSleep> containerSleep;
  Bell instanceBell;  // armed by an idle instance
  Bell managerBell;   // armed while the pool could grow
  Bell roomBell;      // armed while a result waits for room
  Bell stopBell;
  std::atomic<std::uint32_t> counterCount;
  alignas(cacheLineBytes) std::array<Counter, maxCounters> counters;
};

class Channel {
 public:
  enum class Side { Container, Worker };

  /// A multiple of the page size.
  static std::size_t sizeFor(std::uint32_t slots);

  /// Maps sizeFor(slots) bytes of `memory` from `offset`. The container does so first, on zeros.
  Channel(int memory, std::size_t offset, std::uint32_t slots, Side side);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  Orders& orders() const { return *orders_; }
  Reports& reports() const { return *reports_; }
  std::span<Slot> slots() const { return slots_; }
  RingMemory deliveries() const;
  RingMemory results() const;

  /// Whether the words on either side of the reports and slots are as the container set them.
  bool guardsHold() const {
    return reports_->guard.load(std::memory_order_relaxed) == guardValue &&
           endGuard_->load(std::memory_order_relaxed) == guardValue;
  }

 private:
  static constexpr std::uint64_t guardValue = 0x9e3779b97f4a7c15;

  std::span<char> mapping_;
  Orders* orders_;
  Reports* reports_;
  std::span<Slot> slots_;
  std::atomic<std::uint64_t>* endGuard_;
};

}  // namespace roost::ipc
