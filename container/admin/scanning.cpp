#include "admin/scanning.hpp"

#include <fmt/core.h>

#include <unordered_set>

namespace roost::admin {
namespace {

using broker::Scan;
using Step = Jobs::Step;

constexpr std::size_t scanBatch = 128;
constexpr auto scanSlice = std::chrono::milliseconds(1);

void requireAdminRight(Services& services, const Call& call, const Destination& destination) {
  if (call.caller.rights && !services.connect(call)->administers(destination)) {
    throw ApiError(403, fmt::format("the user \"{}\" may not administer {}", call.caller.user, destination.toString()));
  }
}

}  // namespace

const Scan::Progress& SlicedScan::takeTurn(const Scan::Visitor& visitor, std::uint64_t mostMatched) {
  const platform::Instant end = platform::steadyTime() + scanSlice;
  while (true) {
    const Scan::Progress& progress = scan_->step(std::min<std::uint64_t>(scanBatch, mostMatched - matched_), visitor);
    matched_ = progress.matched;
    if (progress.done || matched_ == mostMatched || platform::steadyTime() >= end) return progress;
  }
}

std::string headline(std::string reason) {
  reason.resize(std::min(reason.size(), reason.find('\n')));
  return reason;
}

Scan::Visitor chooser(const Parameters& parameters, std::string_view idsName) {
  const bool byId = parameters.has(idsName);
  const bool byReason = parameters.has("reason");
  if (!byId && !byReason) return {};
  const std::vector<std::string> listed = parameters.list(idsName);
  return [byId, byReason, ids = std::unordered_set(listed.begin(), listed.end()),
          reason = parameters.text("reason")](const roost_message& message) {
    return (!byId || ids.contains(std::string(Message(message).id()))) &&
           (!byReason || headline(propertyOf<std::string>(message, broker::dead::reason)) == reason);
  };
}

void sweep(Services& services, const CallPointer& call, const Destination& destination, Scan::Action action) {
  requireAdminRight(services, *call, destination);
  const bool dryRun = call->parameters.flag("dry_run");
  const auto walk = std::make_shared<SlicedScan>(services, *call, destination, dryRun ? Scan::Action::Look : action);
  services.jobs.add(call, [&services, call, walk, action, choose = chooser(call->parameters, "ids")] {
    const Scan::Progress& progress = walk->takeTurn(choose);
    if (!progress.done) return Step::Again;
    Json answer = Json::object({{"matched", progress.matched}});
    if (action == Scan::Action::Replay)
      answer.add({{"skipped", progress.skipped}, {"why_skipped", progress.whySkipped}});
    services.answerOnceDurable(call, progress.ticket, std::move(answer));
    return Step::Done;
  });
}

}  // namespace roost::admin
