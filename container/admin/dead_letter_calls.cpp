// Listing, replaying and purging dead letters.
#include "admin/scanning.hpp"
#include "admin/snapshot.hpp"

#include <fmt/core.h>

namespace roost::admin {
namespace {

using broker::Scan;
using Step = Jobs::Step;

constexpr std::size_t maxReasonsPerQueue = 200;
constexpr std::size_t idsPerReason = 5;
constexpr std::string_view otherReasons = "(other reasons)";

Destination deadLetterQueue(const Parameters& parameters) {
  Destination named = parameters.destination("queue");
  if (isDeadLetterQueue(named)) return named;
  throw ApiError(400, fmt::format("{} is not a dead-letter queue: their names begin with \"{}\"", named.toString(),
                                  broker::dead::queuePrefix));
}

void purgeDead(Services& services, const CallPointer& call) {
  sweep(services, call, deadLetterQueue(call->parameters), Scan::Action::Purge);
}

void replayDead(Services& services, const CallPointer& call) {
  sweep(services, call, deadLetterQueue(call->parameters), Scan::Action::Replay);
}

/// The dead letters of one queue, by the first line of their reasons.
class Reasons {
 public:
  bool take(const roost_message& message) {
    const auto reason = propertyOf<std::string>(message, broker::dead::reason);
    const Timestamp time{Duration(propertyOf<std::int64_t>(message, broker::dead::time))};
    std::string key = headline(reason);
    if (groups_.size() >= maxReasonsPerQueue && !groups_.contains(key)) key = otherReasons;
    Group& group = groups_[key];
    if (group.count++ == 0) {
      group.first = time;
      group.detail = reason;
      group.handler = propertyOf<std::string>(message, broker::dead::handler);
      group.origin = propertyOf<std::string>(message, broker::dead::origin);
    }
    group.last = std::max(group.last, time);
    if (group.ids.size() < idsPerReason) group.ids.emplace_back(Message(message).id());
    return true;
  }

  void appendTo(Json& list, const Destination& queue) const {
    for (const auto& [reason, group] : groups_) {
      list.append(Json::object({{"queue", queue.name()},
                                {"reason", reason},
                                {"detail", group.detail},
                                {"handler", group.handler},
                                {"origin", group.origin},
                                {"count", group.count},
                                {"first", group.first},
                                {"last", group.last},
                                {"ids", Json::array(group.ids)}}));
    }
  }

 private:
  struct Group {
    std::uint64_t count = 0;
    Timestamp first, last;
    std::string detail, handler, origin;
    std::vector<std::string> ids;
  };
  std::map<std::string, Group> groups_;
};

/// In reverse order of name.
std::vector<Destination> deadLetterQueues(Services& services, const Call& call) {
  if (call.parameters.has("queue")) return {deadLetterQueue(call.parameters)};
  const auto client = services.connect(call);
  std::vector<Destination> queues;
  for (const auto& [destination, backlog] : services.broker.report().queues) {
    if (isDeadLetterQueue(destination) && backlog.depth > 0 && client->administers(destination)) {
      queues.push_back(destination);
    }
  }
  std::sort(queues.rbegin(), queues.rend());
  return queues;
}

void listDead(Services& services, const CallPointer& call) {
  services.jobs.add(
      call, [&services, call, queues = deadLetterQueues(services, *call), walk = std::shared_ptr<SlicedScan>(),
             choose = chooser(call->parameters, "id"), reasons = Reasons(), groups = Json::serialized("[]")]() mutable {
        if (queues.empty()) {
          call->answer(Json::object({{"groups", groups}}));
          return Step::Done;
        }
        if (!walk) walk = std::make_shared<SlicedScan>(services, *call, queues.back(), Scan::Action::Look);
        const auto take = [&](const roost_message& message) {
          return (!choose || choose(message)) && reasons.take(message);
        };
        if (walk->takeTurn(take).done) {
          std::exchange(reasons, {}).appendTo(groups, queues.back());
          queues.pop_back();
          walk.reset();
        }
        return Step::Again;
      });
}

}  // namespace

Routes deadLetterRoutes() {
  using enum Access;
  return {{"GET", "/api/dead", Login, {"queue", "selector", "id"}, listDead},
          {"POST", "/api/dead/replay", Login, {"queue", "selector", "ids", "reason", "dry_run"}, replayDead},
          {"POST", "/api/dead/purge", Login, {"queue", "selector", "ids", "reason", "dry_run"}, purgeDead}};
}

}  // namespace roost::admin
