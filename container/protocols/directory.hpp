// What all conversations share. Broker thread only; private to this module.
#pragma once

#include "protocols/conversation.hpp"

#include <map>

namespace roost::protocols {

class Connection;

/// Numbers a delivery. It rises over all connections and, by starting from the time, over restarts: what a
/// reconnecting client remembers from before never names a new delivery.
using Serial = std::int64_t;

struct Directory {
  broker::Broker& broker;
  Timeouts timeouts;
  std::string name;  // unique to this run of the container: "ID:roost-5f3a..."
  std::int64_t lastConnection = 0;
  Serial lastSerial = 0;
  std::size_t heldBytes = 0;
  std::map<std::string, Connection*, std::less<>> byOpenWireId;
};

}  // namespace roost::protocols
