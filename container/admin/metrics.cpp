#include "admin/snapshot.hpp"
#include "wire/utf8.hpp"

#include <prometheus/text_serializer.h>

#include <cmath>
#include <map>
#include <sstream>

namespace roost::admin {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;
using prometheus::MetricType;

/// Gathers samples by family, in any order.
class Exposition {
 public:
  /// A name that ends in `_total` is a counter's.
  template <class Number>
  void add(std::string_view name, std::string_view help, Number value, const Labels& labels = {}) {
    auto& metric = sample(name, help, name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge, labels);
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
  }

  /// `counts` has one more than `bounds`, for what is above them all.
  void addHistogram(std::string_view name, std::string_view help, std::span<const double> bounds,
                    std::span<const std::uint64_t> counts, double sum, const Labels& labels = {}) {
    auto& histogram = sample(name, help, MetricType::Histogram, labels).histogram;
    histogram.sample_sum = sum;
    for (std::size_t bucket = 0; bucket < counts.size(); ++bucket) {
      histogram.sample_count += counts[bucket];
      histogram.bucket.push_back({histogram.sample_count, bucket < bounds.size() ? bounds[bucket] : HUGE_VAL});
    }
  }

  std::string text() const {
    std::ostringstream output;
    prometheus::TextSerializer().Serialize(output, families_);
    return wire::repairUtf8(output.view());
  }

 private:
  prometheus::ClientMetric& sample(std::string_view name, std::string_view help, MetricType type,
                                   const Labels& labels) {
    const auto [position, isNew] = positions_.try_emplace(name, families_.size());
    if (isNew) families_.push_back({"roost_" + std::string(name), std::string(help), type});
    return families_[position->second].metric.emplace_back(prometheus::ClientMetric{.label = labels});
  }

  std::map<std::string_view, std::size_t> positions_;
  std::vector<prometheus::MetricFamily> families_;
};

double seconds(std::chrono::duration<double> duration) { return duration.count(); }

void merge(broker::BacklogReport& sum, const broker::BacklogReport& part) {
  using Backlog = broker::BacklogReport;
  for (const auto member : {&Backlog::depth, &Backlog::inFlight, &Backlog::bytes, &Backlog::consumers,
                            &Backlog::enqueued, &Backlog::consumed, &Backlog::expired, &Backlog::deadLettered}) {
    sum.*member += part.*member;
  }
  if (part.oldest && (!sum.oldest || *part.oldest < *sum.oldest)) sum.oldest = part.oldest;
}

/// What comes and goes with a connection shares one series, so that the number of series stays bounded.
void addBacklogs(Exposition& metrics, const Snapshot& snapshot) {
  std::map<std::array<std::string, 3>, broker::BacklogReport> backlogs;
  const auto nameOf = [](const Destination& destination) {
    return destination.isTemporary() ? Destination(destination.kind(), "*").toString() : destination.toString();
  };
  std::uint64_t deadLetters = 0;
  for (const auto& queue : snapshot.broker.queues) {
    merge(backlogs[{nameOf(queue.destination)}], queue.backlog);
    if (isDeadLetterQueue(queue.destination)) deadLetters += queue.backlog.depth;
  }
  for (const auto& entry : snapshot.broker.subscriptions) {
    merge(backlogs[{nameOf(entry.topic), entry.name, entry.name.empty() ? "" : entry.clientId}], entry.backlog);
  }
  metrics.add("dead_letters", "Messages in dead-letter queues.", deadLetters);
  for (const auto& [key, backlog] : backlogs) {
    Labels labels{{"destination", key[0]}};
    if (!key[1].empty()) labels.push_back({"subscription", key[1]});
    if (!key[2].empty()) labels.push_back({"client_id", key[2]});
    const double age = backlog.oldest ? std::max(0.0, seconds(snapshot.time - *backlog.oldest)) : 0;
    metrics.add("backlog_depth", "Messages not yet consumed.", backlog.depth, labels);
    metrics.add("backlog_in_flight", "Messages that a consumer holds.", backlog.inFlight, labels);
    metrics.add("backlog_bytes", "Size of the messages not yet consumed.", backlog.bytes, labels);
    metrics.add("backlog_oldest_age_seconds", "Age of the oldest message.", age, labels);
    metrics.add("backlog_consumers", "Attached consumers.", backlog.consumers, labels);
    metrics.add("backlog_enqueued_total", "Messages added.", backlog.enqueued, labels);
    metrics.add("backlog_consumed_total", "Messages consumed.", backlog.consumed, labels);
    metrics.add("backlog_expired_total", "Messages that expired.", backlog.expired, labels);
    metrics.add("backlog_dead_lettered_total", "Messages moved to a dead-letter queue.", backlog.deadLettered, labels);
  }
}

void addHandler(Exposition& metrics, const runtime::HandlerStatus& handler) {
  using enum runtime::HandlerState;
  const Labels labels{{"handler", handler.name}};
  for (const auto state : {Starting, Running, Paused, Suspended, Blocked, Draining}) {
    metrics.add("handler_state", "1 for the state that the handler is in.", handler.state == state,
                {labels[0], {"state", std::string(toString(state))}});
  }
  metrics.add("handler_pool_limit", "The most instances at once.", handler.pool, labels);
  metrics.add("handler_instances", "Instances that exist.", handler.instances, labels);
  metrics.add("handler_busy_instances", "Instances in a call.", handler.busy, labels);
  metrics.add("handler_committed_total", "Calls that committed.", handler.counts.committed, labels);
  metrics.add("handler_failed_total", "Calls that cost an attempt or were rejected.", handler.counts.failed, labels);
  metrics.add("handler_retries_total", "Messages set to be retried.", handler.counts.retried, labels);
  metrics.add("handler_dead_letters_total", "Messages dead-lettered.", handler.counts.deadLettered, labels);
  metrics.add("handler_timeouts_total", "Calls that passed their timeout.", handler.counts.timeouts, labels);
  metrics.add("handler_crashes_total", "Calls that ended their worker.", handler.counts.crashes, labels);
  metrics.addHistogram("handler_call_seconds", "Duration of calls.", runtime::LatencyHistogram::boundsSeconds,
                       handler.latency.counts, handler.latency.sumSeconds, labels);
  for (const auto& [name, value] : handler.counters) {
    metrics.add("handler_custom_total", "A handler's own counters.", value, {labels[0], {"name", name}});
  }
}

void addRuntime(Exposition& metrics, const Snapshot& snapshot) {
  for (const auto& handler : snapshot.runtime.handlers) addHandler(metrics, handler);
  for (const auto& owner : snapshot.broker.handlers) {
    const Labels labels{{"handler", owner.name}};
    metrics.add("handler_state_bytes", "Size of the handler's state.", owner.stateBytes, labels);
    metrics.add("handler_timers", "Timers that are set.", owner.timers, labels);
  }
  for (const auto& deployment : snapshot.runtime.deployments) {
    const Labels labels{{"library", deployment.library}};
    metrics.add("deployment_failed", "1 if the library's files in deploy/ were refused.",
                deployment.state == runtime::DeploymentState::Failed, labels);
    metrics.add("worker_restarts_total", "Times that the library's worker was restarted.", deployment.restarts, labels);
    metrics.add("worker_memory_bytes", "Memory of the library's worker.", deployment.memoryBytes, labels);
  }
}

void addStore(Exposition& metrics, const store::Statistics& store) {
  metrics.add("disk_used_bytes", "Size of the journal's files.", store.diskBytes);
  metrics.add("disk_live_bytes", "Size of what is still needed in the journal.", store.liveBytes);
  metrics.add("disk_limit_bytes", "The most that the journal may take.", store.diskLimitBytes);
  metrics.add("disk_full", "1 while producers are held back for lack of space.", !store.full.empty());
  metrics.add("memory_used_bytes", "Message bodies held in memory.", store.memoryBytes);
  metrics.add("memory_limit_bytes", "The most message bodies held in memory.", store.memoryLimitBytes);
  metrics.add("journal_transactions_total", "Transactions written.", store.transactions);
  metrics.add("journal_written_bytes_total", "Bytes written.", store.writtenBytes);
  metrics.add("journal_compacted_bytes_total", "Bytes copied forward by compaction.", store.compactedBytes);
  metrics.add("journal_read_bytes_total", "Bytes read back for bodies that were not in memory.", store.readBytes);
  std::vector<double> bounds;
  for (const auto bound : store::LatencyHistogram::boundsMicroseconds) bounds.push_back(bound / 1e6);
  metrics.addHistogram("journal_sync_seconds", "Duration of a write and its sync.", bounds, store.syncLatency.counts,
                       seconds(store.syncLatency.total));
}

}  // namespace

std::string metricsText(const Snapshot& snapshot) {
  Exposition metrics;
  metrics.add("build_info", "The version of Roost.", 1, {{"version", ROOST_VERSION}});
  metrics.add("start_time_seconds", "When the container started.", seconds(snapshot.server.started.time_since_epoch()));
  metrics.add("held_back_producers", "Producers that wait for room.", snapshot.broker.heldBack.size());
  for (const auto& usage : snapshot.broker.usage) {
    metrics.add("limit_used", "How much of a limit is in use.", usage.used, {{"limit", usage.limit}});
    metrics.add("limit_allowed", "What a limit allows.", usage.allowed, {{"limit", usage.limit}});
  }
  for (const auto& bridge : snapshot.server.bridges) {
    const Labels labels{{"bridge", bridge.name}};
    metrics.add("bridge_suspended", "1 while the bridge cannot forward.", !bridge.reason.empty(), labels);
    metrics.add("bridge_forwarded_total", "Messages that the bridge has forwarded.", bridge.forwarded, labels);
  }
  addStore(metrics, snapshot.store);
  addRuntime(metrics, snapshot);
  addBacklogs(metrics, snapshot);
  return metrics.text();
}

}  // namespace roost::admin
