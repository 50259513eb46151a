// Lets a thread sleep until one in any process rings. Ringing costs a system call only when the bell is armed. It lives
// in shared memory, where all zeros is its first state.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

namespace roost::ipc {

/// A sleeper takes a ticket, arms, looks for work once more, and waits. A ringer publishes its work first, with a
/// sequentially consistent store.
class Bell {
 public:
  enum class Ticket : std::uint32_t {};

  Ticket ticket() const { return Ticket(rings_.load()); }
  void arm() { armed_.store(1); }
  void disarm() { armed_.store(0); }

  /// Returns at once if it has rung since the ticket was taken, and may return early.
  void wait(Ticket ticket, std::optional<std::chrono::nanoseconds> limit = {});

  /// Returns whether it was armed.
  bool ring() {
    if (armed_.load() == 0 || armed_.exchange(0) == 0) return false;
    ringAnyway();
    return true;
  }

  void ringAnyway();

 private:
  std::atomic<std::uint32_t> rings_;
  std::atomic<std::uint32_t> armed_;
};

}  // namespace roost::ipc
