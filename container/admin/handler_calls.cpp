// Pausing handlers, and their state.
#include "admin/call.hpp"
#include "deployment/deployer.hpp"
#include "json/message_json.hpp"
#include "runtime/runtime.hpp"

#include <fmt/core.h>

namespace roost::admin {
namespace {

constexpr std::size_t exportedGroups = 1000;
constexpr std::size_t exportedBytes = 1 << 20;

/// A handler goes with the admin right to its source; an orphan has none, and needs all rights.
std::string handlerOf(Services& services, const Call& call) {
  std::string name = call.parameters.required("handler");
  if (call.caller.rights) {
    const auto handlers = services.runtime.status().handlers;
    const auto found = std::ranges::find(handlers, name, &runtime::HandlerStatus::name);
    if (found == handlers.end() || !services.connect(call)->administers(found->destination)) {
      throw ApiError(403, fmt::format("the user \"{}\" may not administer the handler \"{}\"", call.caller.user, name));
    }
  } else if (!services.runtime.hasHandler(name)) {
    const auto owners = services.broker.report().handlers;
    if (!std::ranges::contains(owners, name, &broker::HandlerReport::name)) {
      throw ApiError(404, fmt::format("there is no handler \"{}\"; roost status lists them", name));
    }
  }
  return name;
}

/// A handler's name is unknown until its library has loaded, so just after a start it would pass for absent or
/// orphaned.
template <auto run>
void onceKnown(Services& services, const CallPointer& call) {
  services.jobs.add(call, [&services, call] {
    const bool isKnown = services.runtime.hasHandler(call->parameters.required("handler"));
    if (!isKnown && !services.runtime.deployer().hasStarted()) return Jobs::Step::Waiting;
    run(services, call);
    return Jobs::Step::Done;
  });
}

template <bool paused>
void setPaused(Services& services, const CallPointer& call) {
  const std::string handler = handlerOf(services, *call);
  const broker::Ticket ticket = services.broker.setPaused(handler, paused);
  services.runtime.setPaused(handler, paused);
  services.answerOnceDurable(call, ticket);
}

void forget(Services& services, const CallPointer& call) {
  const std::string handler = handlerOf(services, *call);
  if (services.runtime.hasHandler(handler)) {
    throw ApiError(409, fmt::format("the handler \"{}\" is deployed; undeploy it first", handler));
  }
  services.answerOnceDurable(call, services.broker.forgetHandler(handler));
}

Json stateOf(const broker::Broker& broker, std::string_view handler, std::string_view group) {
  std::string map;
  broker.readState(handler, group, map);
  std::string text;
  json::appendCollection({.kind = ROOST_BODY_MAP, .body = detail::borrow(map)}, text);
  return Json::serialized(std::move(text));
}

void getState(Services& services, const CallPointer& call) {
  const std::string handler = handlerOf(services, *call);
  call->answer(Json::object({{"state", stateOf(services.broker, handler, call->parameters.text("group"))}}));
}

void exportState(Services& services, const CallPointer& call) {
  const std::string handler = handlerOf(services, *call);
  std::size_t position = call->parameters.number("position").value_or(0);
  Json groups = Json::serialized("[]");
  bool ended = false;
  for (std::size_t count = 0; !ended && count < exportedGroups && groups.text().size() < exportedBytes; ++count) {
    const std::vector<std::string> next = services.broker.stateGroups(handler, position, 1);
    ended = next.empty();
    if (!ended)
      groups.append(Json::object({{"group", next[0]}, {"state", stateOf(services.broker, handler, next[0])}}));
  }
  call->answer(Json::object({{"groups", groups}, {"next", ended ? Json() : Json(position)}}));
}

void changeState(Services& services, const CallPointer& call, const broker::GroupChange& change) {
  const std::string handler = handlerOf(services, *call);
  services.answerOnceDurable(call, services.broker.changeState(handler, call->parameters.text("group"), change));
}

void setState(Services& services, const CallPointer& call) {
  const std::string& value = call->parameters.json("value");
  if (value.starts_with('[') || value.starts_with('{')) throw ApiError(400, "a value is a number, boolean or string");
  json::MessageParser parser;
  // A list of one value is encoded as that value.
  const roost_message list = parser.parseCollection('[' + value + ']');
  changeState(services, call,
              {broker::GroupChange::Kind::Set, call->parameters.required("key"), detail::view(list.body)});
}

void deleteState(Services& services, const CallPointer& call) {
  using enum broker::GroupChange::Kind;
  changeState(services, call, {call->parameters.has("key") ? Erase : Clear, call->parameters.text("key")});
}

}  // namespace

Routes handlerRoutes() {
  using enum Access;
  return {{"POST", "/api/handlers/pause", Login, {"handler"}, onceKnown<setPaused<true>>},
          {"POST", "/api/handlers/resume", Login, {"handler"}, onceKnown<setPaused<false>>},
          {"POST", "/api/handlers/forget", Login, {"handler"}, onceKnown<forget>},
          {"GET", "/api/state", Login, {"handler", "group"}, onceKnown<getState>},
          {"GET", "/api/state/export", Login, {"handler", "position"}, onceKnown<exportState>},
          {"POST", "/api/state/set", Login, {"handler", "group", "key", "value"}, onceKnown<setState>},
          {"POST", "/api/state/delete", Login, {"handler", "group", "key"}, onceKnown<deleteState>}};
}

}  // namespace roost::admin
