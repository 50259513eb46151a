// The commands that inspect and repair a handler's state.
#include "cli/admin_client.hpp"
#include "cli/json_fields.hpp"
#include "cli/terminal.hpp"

#include <fmt/core.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace roost::cli {
namespace {

constexpr Option handlerArgument{"HANDLER", "", "The handler's name", true};
constexpr Option groupOption{"--group", "G", "The message group (default: an ordered handler's ungrouped state)"};

boost::json::object addressOf(const Invocation& invocation) {
  boost::json::object request{{"handler", invocation.text("HANDLER")}};
  if (invocation.has(groupOption.name)) request["group"] = invocation.text(groupOption.name);
  if (invocation.has("KEY")) request["key"] = invocation.text("KEY");
  return request;
}

int get(const Invocation& invocation) {
  std::string target = "/api/state?handler=" + urlEncoded(invocation.text("HANDLER"));
  if (invocation.has(groupOption.name)) target += "&group=" + urlEncoded(invocation.text(groupOption.name));
  const Json state = memberAt(AdminClient(invocation.home()).get(target), "state");
  const bool asJson = invocation.has(jsonOption.name);
  if (invocation.has("KEY")) {
    const Json* value = state.as_object().if_contains(invocation.text("KEY"));
    if (value == nullptr) throw std::runtime_error("that state has no key \"" + invocation.text("KEY") + "\"");
    if (asJson || !value->is_string()) return printJson(*value);
    fmt::print("{}\n", printableLines(value->get_string()));
    return 0;
  }
  if (asJson) return printJson(state);
  Table table({"KEY", "VALUE"});
  for (const auto& entry : state.as_object()) table.add({entry.key(), boost::json::serialize(entry.value())});
  fmt::print("{}", table.empty() ? "No state.\n" : table.toString());
  return 0;
}

int set(const Invocation& invocation) {
  const std::string text = invocation.text("VALUE");
  boost::json::error_code notJson;
  const Json parsed = boost::json::parse(text, notJson);
  boost::json::object request = addressOf(invocation);
  request["value"] = notJson || invocation.has("--string") ? Json(text) : parsed;
  AdminClient(invocation.home()).post("/api/state/set", request);
  fmt::print("{} = {}\n", printable(invocation.text("KEY")), printable(boost::json::serialize(request["value"])));
  return 0;
}

int erase(const Invocation& invocation) {
  const std::string what = invocation.has("KEY") ? "\"" + invocation.text("KEY") + "\"" : "every key";
  const std::string group =
      invocation.has(groupOption.name) ? "group " + invocation.text(groupOption.name) : "no group";
  confirm(invocation, fmt::format("Delete {} from the state of {} for {}?", what, invocation.text("HANDLER"), group));
  AdminClient(invocation.home()).post("/api/state/delete", addressOf(invocation));
  return 0;
}

int exportAll(const Invocation& invocation) {
  const AdminClient admin(invocation.home());
  const std::string target = "/api/state/export?handler=" + urlEncoded(invocation.text("HANDLER"));
  for (std::uint64_t position = 0;;) {
    const Json page = admin.get(fmt::format("{}&position={}", target, position));
    for (const Json& group : listAt(page, "groups")) printJson(group);
    if (memberAt(page, "next").is_null()) return 0;
    position = numberAt(page, "next");
  }
}

}  // namespace

Commands stateCommands() {
  return {
      {"state", "Inspect and repair what handlers keep in state()", {}, {"roost state get balance --group alice"}},
      {"state get",
       "Print one group's state, or one value of it",
       {handlerArgument, {"KEY", "", "The key (default: all)"}, groupOption, jsonOption},
       {"roost state get balance --group alice", "roost state get balance total --group alice"},
       get},
      {"state set",
       "Set one value; pause the handler first if the group is busy",
       {handlerArgument,
        {"KEY", "", "The key", true},
        {"VALUE", "", "A number, true, false or other JSON as `state get --json` prints it; anything else is text",
         true},
        groupOption,
        {"--string", "", "Store VALUE as text whatever it looks like"}},
       {"roost state set balance total 1200 --group alice", "roost state set balance zip 10115 --string --group alice"},
       set},
      {"state delete",
       "Delete one value, or all of one group's",
       {handlerArgument, {"KEY", "", "The key (default: all)"}, groupOption, yesOption},
       {"roost state delete balance total --group alice"},
       erase},
      {"state export",
       "Print all of a handler's state as JSON, one group a line",
       {handlerArgument},
       {"roost state export balance > balance.jsonl"},
       exportAll},
  };
}

}  // namespace roost::cli
