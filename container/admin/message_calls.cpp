// Browsing, sending and purging.
#include "admin/scanning.hpp"
#include "json/message_json.hpp"
#include "wire/envelope.hpp"

#include <fmt/format.h>

namespace roost::admin {
namespace {

using broker::Scan;
using Step = Jobs::Step;

constexpr std::uint64_t maxBrowsed = 1000;
constexpr std::size_t maxBrowsedBytes = 16 << 20;

void purge(Services& services, const CallPointer& call) {
  sweep(services, call, call->parameters.destination("destination"), Scan::Action::Purge);
}

std::string spell(const broker::Bookmark& mark) {
  return fmt::format("{}.{}.{}", mark.order, mark.backlog, fmt::join(mark.shortcuts, "."));
}

broker::Bookmark parseBookmark(std::string_view text) {
  const auto take = [&text](auto& number) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc()) throw ApiError(400, R"("from" must be the "next" of an earlier page)");
    text.remove_prefix(std::size_t(end - text.data()));
    if (text.starts_with('.')) text.remove_prefix(1);
  };
  broker::Bookmark mark;
  take(mark.order);
  take(mark.backlog);
  while (!text.empty()) take(mark.shortcuts.emplace_back());
  return mark;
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
  bool takeTurn(SlicedScan& walk) {
    if (walk.matched() < offset_) return walk.takeTurn(choose_, offset_).done;
    const auto visit = [&](const roost_message& message) { return take(message, walk.scan()); };
    return walk.takeTurn(visit, walk.matched() + room_ + 1).done || next_;
  }

  Response finish() {
    answer_ += fmt::format(R"(],"body_sizes":{},"more":{},"next":{}}})", bodySizes_.text(), next_.has_value(),
                           next_ ? '"' + spell(*next_) + '"' : "null");
    return {.body = std::move(answer_)};
  }

 private:
  bool take(const roost_message& message, const Scan& scan) {
    if (choose_ && !choose_(message)) return false;
    if (room_ == 0 || answer_.size() > maxBrowsedBytes) {
      if (!next_) next_ = scan.bookmark();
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
  std::optional<broker::Bookmark> next_;
};

void browse(Services& services, const CallPointer& call) {
  const Destination destination = call->parameters.destination("destination");
  const auto walk = std::make_shared<SlicedScan>(services, *call, destination, Scan::Action::Look);
  if (call->parameters.has("from")) walk->scan().startAt(parseBookmark(call->parameters.text("from")));
  services.jobs.add(call, [call, walk, page = Page(call->parameters)]() mutable {
    if (!page.takeTurn(*walk)) return Step::Again;
    call->respond(page.finish());
    return Step::Done;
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
           {"destination", "selector", "id", "reason", "from", "offset", "limit", "body_limit"},
           browse},
          {"POST", "/api/send", Login, {"destination", "message"}, send},
          {"POST", "/api/purge", Login, {"destination", "selector", "ids", "dry_run"}, purge},
          {"POST", "/api/unsubscribe", Login, {"client_id", "name"}, unsubscribe}};
}

}  // namespace roost::admin
