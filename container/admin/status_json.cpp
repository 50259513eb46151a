#include "admin/json_text.hpp"
#include "admin/snapshot.hpp"

#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace roost::admin {
namespace {

const Destination& destinationOf(const broker::QueueReport& queue) { return queue.destination; }
const Destination& destinationOf(const broker::SubscriptionReport& subscription) { return subscription.topic; }

Json withBacklog(Json entry, const broker::BacklogReport& backlog) {
  entry.add({{"depth", backlog.depth},
             {"in_flight", backlog.inFlight},
             {"delayed", backlog.delayed},
             {"retrying", backlog.retrying},
             {"bytes", backlog.bytes},
             {"max_bytes", backlog.maxBytes},
             {"consumers", backlog.consumers},
             {"oldest", backlog.oldest},
             {"enqueued", backlog.enqueued},
             {"consumed", backlog.consumed},
             {"expired", backlog.expired},
             {"dead_lettered", backlog.deadLettered},
             {"duplicates", backlog.duplicates}});
  return entry;
}

Json describe(const broker::QueueReport& queue) {
  return withBacklog(Json::object({{"name", queue.destination.name()}, {"temporary", queue.destination.isTemporary()}}),
                     queue.backlog);
}

Json describe(const broker::SubscriptionReport& subscription) {
  return withBacklog(Json::object({{"topic", subscription.topic.name()},
                                   {"client_id", subscription.clientId},
                                   {"name", subscription.name},
                                   {"selector", subscription.selector},
                                   {"durable", subscription.durable}}),
                     subscription.backlog);
}

std::set<Destination> usedByHandlers(const Snapshot& snapshot) {
  std::set<Destination> used;
  for (const auto& handler : snapshot.runtime.handlers) used.insert(handler.destination);
  for (const auto& owner : snapshot.broker.handlers) {
    for (const auto& [destination, count] : owner.sent) used.insert(destination);
  }
  return used;
}

template <class Report>
Json listBacklogs(const std::vector<Report>& reports, const Listing& listing, const std::set<Destination>& kept) {
  std::vector<const Report*> listed;
  for (const Report& report : reports) {
    if (destinationOf(report).name().contains(listing.match)) listed.push_back(&report);
  }
  if (listing.limit && *listing.limit < listed.size()) {
    const auto cut = listed.begin() + static_cast<std::ptrdiff_t>(*listing.limit);
    std::nth_element(listed.begin(), cut, listed.end(), [](const Report* a, const Report* b) {
      return std::tie(b->backlog.depth, destinationOf(*a)) < std::tie(a->backlog.depth, destinationOf(*b));
    });
    const auto unused = [&](const Report* report) { return !kept.contains(destinationOf(*report)); };
    listed.erase(std::remove_if(cut, listed.end(), unused), listed.end());
  }
  std::sort(listed.begin(), listed.end(), [](const Report* a, const Report* b) {
    return std::tie(destinationOf(*a), a) < std::tie(destinationOf(*b), b);
  });
  return Json::array(listed, [](const Report* report) { return describe(*report); });
}

Json totals(const broker::Report& report) {
  broker::BacklogReport sum;
  std::uint64_t deadLetters = 0;
  const auto count = [&](const auto& entry) {
    (isDeadLetterQueue(destinationOf(entry)) ? deadLetters : sum.depth) += entry.backlog.depth;
    sum.enqueued += entry.backlog.enqueued;
    sum.consumed += entry.backlog.consumed;
  };
  std::ranges::for_each(report.queues, count);
  std::ranges::for_each(report.subscriptions, count);
  return Json::object({{"queues", report.queues.size()},
                       {"subscriptions", report.subscriptions.size()},
                       {"depth", sum.depth},
                       {"dead_letters", deadLetters},
                       {"enqueued", sum.enqueued},
                       {"consumed", sum.consumed}});
}

Json timing(std::span<const std::uint64_t> counts, double seconds) {
  return Json::object({{"count", std::accumulate(counts.begin(), counts.end(), std::uint64_t{0})}, {"sum", seconds}});
}

Json withHoldings(Json entry, const broker::HandlerReport& owner) {
  entry.add({{"paused", owner.paused},
             {"subscribed", owner.subscribed},
             {"state_groups", owner.stateGroups},
             {"state_bytes", owner.stateBytes},
             {"timers", owner.timers}});
  return entry;
}

Json describe(const runtime::HandlerStatus& handler, const broker::HandlerReport& owner) {
  Json counters = Json::object();
  for (const auto& [name, value] : handler.counters) counters.add({{name, value}});
  const auto error = [](const runtime::HandlerError& entry) {
    return Json::object({{"time", entry.time}, {"message_id", entry.messageId}, {"reason", entry.reason}});
  };
  const auto sent = [](const auto& entry) {
    return Json::object({{"destination", entry.first}, {"count", entry.second}});
  };
  return withHoldings(Json::object({{"name", handler.name},
                                    {"library", handler.library},
                                    {"version", handler.version},
                                    {"state", toString(handler.state)},
                                    {"reason", handler.reason},
                                    {"provider", handler.provider},
                                    {"source", handler.destination},
                                    {"selector", handler.selector},
                                    {"ordered", handler.ordered},
                                    {"pool", handler.pool},
                                    {"instances", handler.instances},
                                    {"busy", handler.busy},
                                    {"calls", handler.counts.calls},
                                    {"committed", handler.counts.committed},
                                    {"failed", handler.counts.failed},
                                    {"retried", handler.counts.retried},
                                    {"dead_lettered", handler.counts.deadLettered},
                                    {"timeouts", handler.counts.timeouts},
                                    {"crashes", handler.counts.crashes},
                                    {"call_seconds", timing(handler.latency.counts, handler.latency.sumSeconds)},
                                    {"sent", Json::array(owner.sent, sent)},
                                    {"counters", counters},
                                    {"errors", Json::array(handler.lastErrors, error)}}),
                      owner);
}

void addHandlers(Json& status, const Snapshot& snapshot) {
  std::map<std::string_view, const broker::HandlerReport*> unclaimed;
  for (const auto& owner : snapshot.broker.handlers) unclaimed[owner.name] = &owner;
  const Json handlers = Json::array(snapshot.runtime.handlers, [&](const runtime::HandlerStatus& handler) {
    const auto owner = unclaimed.extract(handler.name);
    return describe(handler, owner ? *owner.mapped() : broker::HandlerReport());
  });
  std::erase_if(unclaimed, [](const auto& entry) {
    const broker::HandlerReport& owner = *entry.second;
    return !owner.paused && !owner.subscribed && owner.stateGroups == 0 && owner.timers == 0;
  });
  const Json orphans = Json::array(
      unclaimed, [](const auto& entry) { return withHoldings(Json::object({{"name", entry.first}}), *entry.second); });
  status.add({{"handlers", handlers},
              {"orphans", orphans},
              {"deployments", Json::array(snapshot.runtime.deployments, describeDeployment)}});
}

void addResources(Json& status, const Snapshot& snapshot) {
  const auto heldBack = [](const broker::HeldBackReport& entry) {
    return Json::object({{"client", entry.client}, {"reason", entry.reason}, {"since", entry.since}});
  };
  const auto usage = [](const broker::UsageReport& entry) {
    return Json::object({{"limit", entry.limit}, {"used", entry.used}, {"allowed", entry.allowed}});
  };
  const store::Statistics& store = snapshot.store;
  const double syncSeconds = std::chrono::duration<double>(store.syncLatency.total).count();
  status.add({{"held_back", Json::array(snapshot.broker.heldBack, heldBack)},
              {"limits", Json::array(snapshot.broker.usage, usage)},
              {"disk", Json::object({{"used", store.diskBytes},
                                     {"live", store.liveBytes},
                                     {"limit", store.diskLimitBytes},
                                     {"full", !store.full.empty()},
                                     {"reason", store.full},
                                     {"sync_seconds", timing(store.syncLatency.counts, syncSeconds)}})},
              {"memory", Json::object({{"used", store.memoryBytes}, {"limit", store.memoryLimitBytes}})}});
}

}  // namespace

Json describeDeployment(const runtime::DeploymentStatus& deployment) {
  return Json::object({{"library", deployment.library},
                       {"state", toString(deployment.state)},
                       {"error", deployment.error},
                       {"version", deployment.version},
                       {"since", deployment.since},
                       {"handlers", Json::array(deployment.handlers)},
                       {"pid", deployment.pid},
                       {"memory", deployment.memoryBytes},
                       {"restarts", deployment.restarts}});
}

std::string statusJson(const Snapshot& snapshot, const Listing& listing) {
  const auto bridge = [](const BridgeReport& entry) {
    return Json::object({{"name", entry.name},
                         {"from", entry.from},
                         {"to", entry.to},
                         {"state", std::string_view(entry.reason.empty() ? "running" : "suspended")},
                         {"reason", entry.reason},
                         {"forwarded", entry.forwarded}});
  };
  const auto listener = [](const ListenerReport& entry) {
    return Json::object({{"protocol", entry.protocol}, {"address", entry.address}, {"tls", entry.tls}});
  };
  Json status = Json::object({{"version", ROOST_VERSION},
                              {"pid", ::getpid()},
                              {"time", snapshot.time},
                              {"started", snapshot.server.started},
                              {"stopping", snapshot.server.stopping},
                              {"connections", snapshot.server.connections},
                              {"listeners", Json::array(snapshot.server.listeners, listener)}});
  addHandlers(status, snapshot);
  const std::set<Destination> kept = listing.limit ? usedByHandlers(snapshot) : std::set<Destination>();
  status.add({{"queues", listBacklogs(snapshot.broker.queues, listing, kept)},
              {"subscriptions", listBacklogs(snapshot.broker.subscriptions, listing, kept)},
              {"bridges", Json::array(snapshot.server.bridges, bridge)},
              {"totals", totals(snapshot.broker)}});
  addResources(status, snapshot);
  return std::move(status).text();
}

}  // namespace roost::admin
