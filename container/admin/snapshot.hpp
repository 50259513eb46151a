// The container at one moment. It is gathered on the broker's thread, and written out on any.
#pragma once

#include "admin/admin.hpp"
#include "admin/json_text.hpp"
#include "broker/report.hpp"
#include "runtime/status.hpp"
#include "store/types.hpp"

namespace roost::admin {

struct Snapshot {
  Timestamp time;
  ServerReport server;
  broker::Report broker;
  runtime::Status runtime;
  store::Statistics store;
};

/// Which queues and subscriptions to list.
struct Listing {
  std::string match;
  std::optional<std::size_t> limit;
};

std::string statusJson(const Snapshot& snapshot, const Listing& listing);
std::string metricsText(const Snapshot& snapshot);
Json describeDeployment(const runtime::DeploymentStatus& deployment);

inline bool isDeadLetterQueue(const Destination& destination) {
  return destination.kind() == DestinationKind::Queue && destination.name().starts_with(broker::dead::queuePrefix);
}

}  // namespace roost::admin
