// The broker: every JMS rule, as a deterministic state machine with no I/O and no clock of its own. One thread drives
// it: setTime, then whatever its clients ask, then dispatch.
#pragma once

#include "broker/client.hpp"
#include "broker/report.hpp"

namespace roost::broker {

struct Core;

class Broker {
 public:
  /// `storage` is not used before the restore through contents() has finished, or, with none, before setTime.
  /// `seed` drives the jitter of retries.
  Broker(Storage& storage, Limits limits, std::uint64_t seed = 1);
  Broker(const Broker&) = delete;
  Broker& operator=(const Broker&) = delete;
  ~Broker();

  Contents& contents();
  void setLimits(Limits limits);
  const Limits& limits() const;

  void setTime(Timestamp now);
  Timestamp now() const;

  /// Does a bounded amount of what is due: expiry, delays and retries, deliveries, and clients' events. Returns true
  /// if more is left. Call it again after any call into the broker, after a sync, and at nextDeadline().
  bool dispatch();
  std::optional<Timestamp> nextDeadline() const;

  /// Whether a call into the broker since the last dispatch has left it something to do.
  bool wantsDispatch() const;

  bool isDurable(Ticket ticket) const;

  /// Whether there are unsynced changes, all of them acknowledgements that nobody awaits. Syncing them by themselves
  /// would make the next send wait behind that sync.
  bool syncCanWait() const;

  /// `events` outlives the client, and the client is destroyed before the broker.
  std::unique_ptr<Client> connect(ClientOptions options, ClientEvents& events);

  /// Whether a message sent there now would have a consumer, or a subscription to wait in.
  bool isConsumed(const Destination& destination) const;
  Report report();

  /// The broker only remembers a pause; the runtime obeys it.
  bool isPaused(std::string_view handler) const;
  Ticket setPaused(std::string_view handler, bool paused);

  /// Appends the state of a handler's group to `map`, as an encoded map, unsynced changes included.
  void readState(std::string_view handler, std::string_view group, std::string& map) const;

  /// Differs after each change to that state, and is zero for none, so that a copy can be checked without reading it.
  std::uint64_t stateVersion(std::string_view handler, std::string_view group) const;

  /// Up to `count` groups with state, from `position` on, which starts at zero and is advanced. Fewer means the end.
  std::vector<std::string> stateGroups(std::string_view handler, std::size_t& position, std::size_t count) const;

  /// An administrator's change. The handler's outstanding deliveries of that group must not commit over it, so it is
  /// refused (InUse) while there are any.
  Ticket changeState(std::string_view handler, std::string_view group, const GroupChange& change);

  /// Deletes all that a handler's name owns: subscription, state, timers and pause. Refused while it is bound.
  Ticket forgetHandler(std::string_view handler);

 private:
  std::unique_ptr<Core> core_;
};

}  // namespace roost::broker
