// Browsing, sending and purging, and dead letters.
#include "admin/call.hpp"
#include "admin/snapshot.hpp"
#include "json/message_json.hpp"
#include "wire/envelope.hpp"

#include <fmt/core.h>

#include <unordered_set>

namespace roost::admin {
namespace {

using broker::Scan;
using Step = Jobs::Step;

constexpr std::size_t scanBatch = 128;
constexpr auto scanSlice = std::chrono::milliseconds(1);
constexpr std::uint64_t maxBrowsed = 1000;
constexpr std::size_t maxBrowsedBytes = 16 << 20;
constexpr std::size_t maxReasonsPerQueue = 200;
constexpr std::size_t idsPerReason = 5;
constexpr std::string_view otherReasons = "(other reasons)";

/// A scan with the client that it belongs to.
class Walk {
 public:
  Walk(Services& services, const Call& call, const Destination& destination, Scan::Action action)
      : client_(services.connect(call)), scan_(client_->scan(destination, call.parameters.text("selector"), action)) {}

  /// Ends early once `mostMatched` messages have been chosen in all.
  const Scan::Progress& takeTurn(const Scan::Visitor& visitor, std::uint64_t mostMatched = UINT64_MAX) {
    const platform::Instant end = platform::steadyTime() + scanSlice;
    while (true) {
      const Scan::Progress& progress = scan_->step(std::min<std::uint64_t>(scanBatch, mostMatched - matched_), visitor);
      matched_ = progress.matched;
      if (progress.done || matched_ == mostMatched || platform::steadyTime() >= end) return progress;
    }
  }

  std::uint64_t matched() const { return matched_; }

 private:
  std::shared_ptr<broker::Client> client_;
  std::unique_ptr<Scan> scan_;
  std::uint64_t matched_ = 0;
};

/// Anybody may send anything to a dead-letter queue, so a property of another type counts as absent.
template <class T>
T propertyOf(const roost_message& message, std::string_view name) {
  try {
    return Message(message).property<T>(name).value_or(T());
  } catch (const FormatError&) {
    return T();
  }
}

std::string headline(std::string reason) {
  reason.resize(std::min(reason.size(), reason.find('\n')));
  return reason;
}

/// Narrows a scan by id and by reason. An empty list of ids chooses nothing.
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

void requireAdminRight(Services& services, const Call& call, const Destination& destination) {
  if (call.caller.rights && !services.connect(call)->administers(destination)) {
    throw ApiError(403, fmt::format("the user \"{}\" may not administer {}", call.caller.user, destination.toString()));
  }
}

Destination deadLetterQueue(const Parameters& parameters) {
  Destination named = parameters.destination("queue");
  if (isDeadLetterQueue(named)) return named;
  throw ApiError(400, fmt::format("{} is not a dead-letter queue: their names begin with \"{}\"", named.toString(),
                                  broker::dead::queuePrefix));
}

void sweep(Services& services, const CallPointer& call, const Destination& destination, Scan::Action action) {
  requireAdminRight(services, *call, destination);
  const bool dryRun = call->parameters.flag("dry_run");
  const auto walk = std::make_shared<Walk>(services, *call, destination, dryRun ? Scan::Action::Look : action);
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

void purge(Services& services, const CallPointer& call) {
  sweep(services, call, call->parameters.destination("destination"), Scan::Action::Purge);
}

void purgeDead(Services& services, const CallPointer& call) {
  sweep(services, call, deadLetterQueue(call->parameters), Scan::Action::Purge);
}

void replayDead(Services& services, const CallPointer& call) {
  sweep(services, call, deadLetterQueue(call->parameters), Scan::Action::Replay);
}

/// One page of a browse.
class Page {
 public:
  explicit Page(const Parameters& parameters)
      : choose_(chooser(parameters, "id")),
        offset_(parameters.number("offset").value_or(0)),
        room_(parameters.number("limit").value_or(100)),
        bodyLimit_(parameters.number("body_limit").value_or(UINT64_MAX)) {
    if (room_ > maxBrowsed) throw ApiError(400, fmt::format("\"limit\" is at most {}", maxBrowsed));
  }

  /// Returns true once the page is complete. What lies before the offset is read only if choosing needs that.
  bool takeTurn(Walk& walk) {
    if (walk.matched() < offset_) return walk.takeTurn(choose_, offset_).done;
    const auto visit = [this](const roost_message& message) { return take(message); };
    return walk.takeTurn(visit, walk.matched() + room_ + 1).done || more_;
  }

  Response finish() {
    answer_ += fmt::format(R"(],"body_sizes":{},"more":{}}})", bodySizes_.text(), more_);
    return {.body = std::move(answer_)};
  }

 private:
  bool take(const roost_message& message) {
    if (choose_ && !choose_(message)) return false;
    if (room_ == 0 || answer_.size() > maxBrowsedBytes) {
      more_ = true;
    } else {
      --room_;
      if (answer_.back() != '[') answer_ += ',';
      json::appendMessage(shortened(message), answer_);
      bodySizes_.append(message.body.size);
    }
    return true;
  }

  roost_message shortened(roost_message message) const {
    if (message.body.size <= bodyLimit_) return message;
    std::size_t size = message.kind == ROOST_BODY_MAP || message.kind == ROOST_BODY_STREAM ? 0 : bodyLimit_;
    while (message.kind == ROOST_BODY_TEXT && size > 0 && (message.body.data[size] & 0xc0) == 0x80) --size;
    message.body.size = size;
    return message;
  }

  Scan::Visitor choose_;
  std::uint64_t offset_;
  std::uint64_t room_;
  std::uint64_t bodyLimit_;
  std::string answer_ = R"({"messages":[)";  // written in place, as Json would copy its megabytes several times
  Json bodySizes_ = Json::serialized("[]");
  bool more_ = false;
};

void browse(Services& services, const CallPointer& call) {
  const Destination destination = call->parameters.destination("destination");
  const auto walk = std::make_shared<Walk>(services, *call, destination, Scan::Action::Look);
  services.jobs.add(call, [call, walk, page = Page(call->parameters)]() mutable {
    if (!page.takeTurn(*walk)) return Step::Again;
    call->respond(page.finish());
    return Step::Done;
  });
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
      call, [&services, call, queues = deadLetterQueues(services, *call), walk = std::shared_ptr<Walk>(),
             choose = chooser(call->parameters, "id"), reasons = Reasons(), groups = Json::serialized("[]")]() mutable {
        if (queues.empty()) {
          call->answer(Json::object({{"groups", groups}}));
          return Step::Done;
        }
        if (!walk) walk = std::make_shared<Walk>(services, *call, queues.back(), Scan::Action::Look);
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

void send(Services& services, const CallPointer& call) {
  const Destination destination = call->parameters.destination("destination");
  const std::string id = fmt::format("ID:api-{}:1:1:1", randomToken(12));
  json::MessageParser parser;
  roost_message message = parser.parseMessage(call->parameters.json("message"));
  message.destination = destination.raw();
  message.id = detail::borrow(id);
  message.user = detail::borrow(call->caller.user);
  wire::stamp(message, services.broker.now());
  services.jobs.add(call,
                    [&services, call, id, client = services.connect(*call), envelope = wire::makeEnvelope(message)] {
                      const broker::CommitResult result = client->send(envelope);
                      if (result.status == broker::CommitResult::Status::Busy) return Step::Waiting;
                      if (result.status == broker::CommitResult::Status::Full) throw ApiError(409, result.reason);
                      services.answerOnceDurable(call, result.ticket, Json::object({{"id", id}}));
                      return Step::Done;
                    });
}

void consumed(Services& services, const CallPointer& call) {
  const Destination destination = call->parameters.destination("destination");
  services.connect(*call)->checkSend(destination);
  call->answer(Json::object({{"consumed", services.broker.isConsumed(destination)}}));
}

void unsubscribe(Services& services, const CallPointer& call) {
  const Parameters& given = call->parameters;
  services.answerOnceDurable(call,
                             services.connect(*call)->unsubscribe(given.text("client_id"), given.required("name")));
}

}  // namespace

Routes messageRoutes() {
  using enum Access;
  return {{"GET", "/api/consumed", Login, {"destination"}, consumed},
          {"GET",
           "/api/browse",
           Login,
           {"destination", "selector", "id", "reason", "offset", "limit", "body_limit"},
           browse},
          {"POST", "/api/send", Login, {"destination", "message"}, send},
          {"POST", "/api/purge", Login, {"destination", "selector", "ids", "dry_run"}, purge},
          {"POST", "/api/unsubscribe", Login, {"client_id", "name"}, unsubscribe},
          {"GET", "/api/dead", Login, {"queue", "selector", "id"}, listDead},
          {"POST", "/api/dead/replay", Login, {"queue", "selector", "ids", "reason", "dry_run"}, replayDead},
          {"POST", "/api/dead/purge", Login, {"queue", "selector", "ids", "reason", "dry_run"}, purgeDead}};
}

}  // namespace roost::admin
