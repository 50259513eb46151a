// Status, metrics and health.
#include "admin/call.hpp"
#include "admin/snapshot.hpp"
#include "runtime/runtime.hpp"
#include "store/store.hpp"

#include <set>

namespace roost::admin {
namespace {

void hideUnadministered(Snapshot& snapshot, const broker::Client& client) {
  const auto hidden = [&](const Destination& destination) { return !client.administers(destination); };
  std::erase_if(snapshot.broker.queues, [&](const auto& queue) { return hidden(queue.destination); });
  std::erase_if(snapshot.broker.subscriptions, [&](const auto& subscription) { return hidden(subscription.topic); });
  std::erase_if(snapshot.runtime.handlers, [&](const auto& handler) { return hidden(handler.destination); });
  std::set<std::string> handlers;
  std::set<std::string> libraries;
  for (const auto& handler : snapshot.runtime.handlers) {
    handlers.insert(handler.name);
    libraries.insert(handler.library);
  }
  std::erase_if(snapshot.runtime.deployments, [&](const auto& entry) { return !libraries.contains(entry.library); });
  std::erase_if(snapshot.broker.handlers, [&](const auto& owner) { return !handlers.contains(owner.name); });
  for (auto& owner : snapshot.broker.handlers) {
    std::erase_if(owner.sent, [&](const auto& sent) { return hidden(sent.first); });
  }
  snapshot.broker.heldBack.clear();
  snapshot.server.bridges.clear();
}

/// Only the copying is done on the broker's thread.
void answerFromSnapshot(Services& services, const CallPointer& call, std::string_view contentType,
                        std::function<std::string(const Snapshot&)> format) {
  const auto snapshot =
      std::make_shared<Snapshot>(Snapshot{services.broker.now(), services.report(), services.broker.report(),
                                          services.runtime.status(), services.store.statistics()});
  snapshot->broker.usage.push_back({"connections", snapshot->server.connections, snapshot->server.connectionLimit});
  if (call->caller.rights && !call->caller.monitor) hideUnadministered(*snapshot, *services.connect(*call));
  const auto response = std::make_shared<Response>(Response{.contentType = contentType});
  services.formatter.run([snapshot, response, format = std::move(format)] { response->body = format(*snapshot); },
                         [call, response] { call->respond(*response); });
}

void status(Services& services, const CallPointer& call) {
  const Listing listing{call->parameters.text("match"), call->parameters.number("limit")};
  answerFromSnapshot(services, call, "application/json",
                     [listing](const Snapshot& snapshot) { return statusJson(snapshot, listing); });
}

void metrics(Services& services, const CallPointer& call) {
  answerFromSnapshot(services, call, "text/plain; version=0.0.4; charset=utf-8", metricsText);
}

void health(Services& services, const CallPointer& call) {
  const bool stopping = services.report().stopping;
  call->respond({stopping ? 503 : 200, stopping ? "stopping\n" : "ok\n", "text/plain"});
}

}  // namespace

Routes statusRoutes() {
  return {{"GET", "/api/status", Access::Login, {"limit", "match"}, status},
          {"GET", "/metrics", Access::Login, {}, metrics},
          {"GET", "/healthz", Access::Public, {}, health}};
}

}  // namespace roost::admin
