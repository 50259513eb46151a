#include "broker/broker.hpp"
#include "broker/party.hpp"

namespace roost::broker {
namespace {

BacklogReport reportOn(Core& core, Backlog& backlog) {
  const Entry* oldest = nullptr;
  for (int list = 0; list < delayedList; ++list) {
    if (backlog.lists[list].first == noSlot) continue;
    const Entry& first = core.index[backlog.lists[list].first];
    if (oldest == nullptr || first.order < oldest->order) oldest = &first;
  }
  if (oldest == nullptr) {
    backlog.counts.oldest.reset();
  } else if (std::exchange(backlog.oldestOrder, oldest->order) != oldest->order) {  // it may mean reading the disk
    const roost_message message = core.index.read(*oldest);
    const std::int64_t nowMs = core.now.time_since_epoch().count();
    const std::int64_t sentMs = message.timestamp_ms > 0 ? std::min(message.timestamp_ms, nowMs) : nowMs;
    backlog.counts.oldest = Timestamp(Duration(sentMs + std::clamp<std::int64_t>(message.delay_ms, 0, nowMs - sentMs)));
  }
  return backlog.counts;
}

}  // namespace

Report Broker::report() {
  Core& core = *core_;
  Report report;
  report.clients = core.clients;
  std::uint64_t furthestBehind = 0;
  for (const auto& [slot, backlog] : core.directory.all()) {
    if (backlog->kind == Backlog::Kind::Queue) {
      report.queues.push_back({backlog->destination, reportOn(core, *backlog)});
    } else if (backlog->kind == Backlog::Kind::Subscription) {
      report.subscriptions.push_back({backlog->destination, backlog->clientId, backlog->name, backlog->selectorText,
                                      backlog->durable, reportOn(core, *backlog)});
      if (!backlog->durable) furthestBehind = std::max(furthestBehind, backlog->counts.bytes);
    }
  }
  std::ranges::sort(report.queues, {}, &QueueReport::destination);
  std::ranges::stable_sort(report.subscriptions, {}, &SubscriptionReport::topic);

  for (const auto& [name, handler] : core.handlers.all()) {
    if (handler->clients == 0 && !core.handlers.ownsSomething(*handler)) continue;
    report.handlers.push_back({name, handler->timers->paused, core.directory.findSubscription("", name) != nullptr,
                               handler->stateGroups, handler->stateBytes, handler->timers->counts.depth,
                               handler->sent});
  }
  for (const Party* party : core.waiting) {
    if (party == nullptr) continue;
    if (std::optional<HeldBackReport> held = party->heldBack()) report.heldBack.push_back(std::move(*held));
  }
  const Limits& limits = core.limits;
  report.usage = {{"messages", core.index.size(), limits.messages},
                  {"destinations", core.directory.all().size(), limits.destinations},
                  {"state_size", core.handlers.stateBytes(), limits.stateBytes},
                  {"dedup_ids", core.dedupIds.size(), limits.dedupIds},
                  {"open_transaction_size", core.openTransactionBytes, limits.openTransactionBytes},
                  {"subscriber_backlog", furthestBehind, limits.subscriberBytes}};
  return report;
}

}  // namespace roost::broker
