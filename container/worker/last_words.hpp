// Tells the container how the worker dies, and where: on a fatal signal or a call to `exit`, from any thread.
#pragma once

#include "ipc/channel.hpp"

#include <csignal>
#include <memory>

namespace roost::worker {

/// Call it once, before loading the plugin.
void reportDeathsTo(int socket);

/// Handlers for `exit` run in reverse order. Call this once plugin code has registered some, so that its statics are
/// not destroyed under the other threads.
void interceptExit();

/// Call it on returning from plugin code. It does not return once another thread is dying, so that the slots keep
/// showing what ran at that moment, nor in a child that the plugin forked.
void haltIfDoomed();

/// Reports `how` with this thread's stack, and ends the process.
[[noreturn]] void die(std::string_view how);

/// While it lasts, a death of this thread is described by its slot, and its stack may overflow.
class Witness {
 public:
  Witness(std::string_view handler, const ipc::Slot* slot);
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness();

  /// Must stay valid while the slot shows a call.
  void setMessageId(std::string_view id) { messageId_ = id; }

  void testify(int socket, std::string_view how) const;

 private:
  std::string_view handler_;
  const ipc::Slot* slot_;
  std::string_view messageId_;
  std::unique_ptr<char[]> signalStack_;
  stack_t earlierStack_{};
};

}  // namespace roost::worker
