// Forwards a destination between the embedded broker and a provider. A message leaves its source only once the other
// end has it safe. Broker thread only.
#pragma once

#include "providers/remote.hpp"

namespace roost::providers {

struct BridgeStatus {
  std::string name;
  config::Bridge settings;
  std::string outage;  // why it is not forwarding; empty when it is
  std::uint64_t forwarded = 0;
};

class Bridge {
 public:
  virtual ~Bridge() = default;
  virtual BridgeStatus status() const = 0;

  /// Whether no message is on its way.
  virtual bool isIdle() const = 0;

  /// Takes no more messages.
  virtual void drain() = 0;
};

/// Throws, saying why, if it could never work with that broker at its other end. For any thread.
void checkBridge(const std::string& name, const config::Bridge& settings, const Connector& connector);

/// Throws as `checkBridge` does, and for what the embedded broker refuses.
std::unique_ptr<Bridge> makeBridge(const std::string& name, const config::Bridge& settings, Switchboard& switchboard,
                                   broker::Broker& embedded, RemoteProvider& provider);

}  // namespace roost::providers
