// The commands that discard or move waiting messages.
#include "cli/admin_client.hpp"
#include "cli/json_fields.hpp"
#include "cli/terminal.hpp"

#include <fmt/core.h>

namespace roost::cli {
namespace {

constexpr Option selectorOption{"--selector", "S", "Only the messages that match this selector"};
constexpr Option idOption{"--id", "ID", "Only the message with this id; may be repeated", false, true};
constexpr Option reasonOption{"--reason", "TEXT", "Only those with this reason, as `roost dead list` shows it"};
constexpr Option dryRunOption{"--dry-run", "", "Count the messages and change nothing"};
constexpr Option deadQueueArgument{"DLQ", "", "A dead-letter queue, such as DLQ.orders", true};

boost::json::object selection(const Invocation& invocation, std::string_view key, const std::string& destination) {
  boost::json::object request{{key, destination}, {"dry_run", invocation.has(dryRunOption.name)}};
  if (invocation.has(selectorOption.name)) request["selector"] = invocation.text(selectorOption.name);
  if (invocation.has(reasonOption.name)) request["reason"] = invocation.text(reasonOption.name);
  const std::vector<std::string> ids = invocation.list(idOption.name);
  if (!ids.empty()) request["ids"] = boost::json::array(ids.begin(), ids.end());
  return request;
}

int discard(const Invocation& invocation, const std::string& target, std::string_view key,
            const std::string& destination) {
  const AdminClient admin(invocation.home());
  const boost::json::object request = selection(invocation, key, destination);
  const bool isDryRun = invocation.has(dryRunOption.name);
  if (!isDryRun && !invocation.has(yesOption.name)) {
    boost::json::object counting = request;
    counting["dry_run"] = true;
    const std::uint64_t count = numberAt(admin.post(target, counting), "matched");
    confirm(invocation, fmt::format("Delete {} from {}?", counted(count, "message"), destination));
  }
  const Json answer = admin.post(target, request);
  if (invocation.has(jsonOption.name)) return printJson(answer);
  fmt::print("{} {} from {}\n", isDryRun ? "Would delete" : "Deleted", counted(numberAt(answer, "matched"), "message"),
             printable(destination));
  return 0;
}

int purge(const Invocation& invocation) {
  return discard(invocation, "/api/purge", "destination", invocation.text("DEST"));
}

int purgeDead(const Invocation& invocation) {
  return discard(invocation, "/api/dead/purge", "queue", invocation.text("DLQ"));
}

int replayDead(const Invocation& invocation) {
  const std::string queue = invocation.text("DLQ");
  const Json answer = AdminClient(invocation.home()).post("/api/dead/replay", selection(invocation, "queue", queue));
  const std::uint64_t skipped = numberAt(answer, "skipped");
  if (invocation.has(jsonOption.name)) {
    printJson(answer);
  } else {
    fmt::print("{} {} from {}\n", invocation.has(dryRunOption.name) ? "Would replay" : "Replayed",
               counted(numberAt(answer, "matched") - skipped, "message"), printable(queue));
  }
  if (skipped == 0) return 0;
  throw std::runtime_error(
      fmt::format("{} cannot return: {}", counted(skipped, "message"), textAt(answer, "why_skipped")));
}

void printDetails(const Json& group) {
  fmt::print("\n{}, {} from {}, {} to {}\n", printable(textAt(group, "queue")),
             counted(numberAt(group, "count"), "message"), printable(textAt(group, "origin")), timeAt(group, "first"),
             timeAt(group, "last"));
  for (const Json& id : listAt(group, "ids")) fmt::print("  {}\n", printable(id.as_string()));
  fmt::print("{}\n", printableLines(textAt(group, "detail")));
}

int listDead(const Invocation& invocation) {
  std::string target = "/api/dead";
  const auto addParameter = [&](std::string_view key, const Option& option) {
    for (const std::string& value : invocation.list(option.name)) {
      target += fmt::format("{}{}={}", target.contains('?') ? '&' : '?', key, urlEncoded(value));
    }
  };
  addParameter("queue", deadQueueArgument);
  addParameter("selector", selectorOption);
  addParameter("id", idOption);
  const Json answer = AdminClient(invocation.home()).get(target);
  if (invocation.has(jsonOption.name)) return printJson(answer);

  Table table({"QUEUE", "COUNT", "HANDLER", "LAST", "REASON"});
  for (const Json& group : listAt(answer, "groups")) {
    table.add({textAt(group, "queue"), grouped(numberAt(group, "count")), textAt(group, "handler"),
               timeAt(group, "last"), textAt(group, "reason")});
  }
  fmt::print("{}", table.empty() ? "No dead letters.\n" : table.toString());
  if (invocation.has("--details")) {
    for (const Json& group : listAt(answer, "groups")) printDetails(group);
  }
  return 0;
}

int unsubscribe(const Invocation& invocation) {
  const std::string name = invocation.text("NAME");
  boost::json::object request{{"name", name}};
  if (invocation.has("--client-id")) request["client_id"] = invocation.text("--client-id");
  confirm(invocation, fmt::format("Delete the subscription {} and the messages waiting in it?", name));
  AdminClient(invocation.home()).post("/api/unsubscribe", request);
  fmt::print("Deleted the subscription {}\n", printable(name));
  return 0;
}

}  // namespace

Commands backlogCommands() {
  return {
      {"purge",
       "Delete the messages waiting in a queue, or in a topic's durable subscriptions",
       {{"DEST", "", "orders, queue://orders or topic://prices", true},
        selectorOption,
        idOption,
        dryRunOption,
        yesOption,
        jsonOption},
       {"roost purge orders", "roost purge orders --selector \"region = 'test'\" --yes"},
       purge},
      {"unsubscribe",
       "Delete a durable subscription that has no consumer, with its messages",
       {{"NAME", "", "The subscription's name", true},
        {"--client-id", "ID", "The client that owns it; leave out for a handler's"},
        yesOption},
       {"roost unsubscribe forecasts --client-id station-7", "roost unsubscribe old-audit --yes"},
       unsubscribe},
      {"dead", "Inspect, replay or delete dead letters", {}, {"roost dead list", "roost dead replay DLQ.orders"}},
      {"dead list",
       "List dead letters, grouped by reason",
       {{"DLQ", "", "One dead-letter queue (default: all)"},
        selectorOption,
        idOption,
        {"--details", "", "Also show ids, and whole reasons with their stack traces"},
        jsonOption},
       {"roost dead list", "roost dead list DLQ.orders --details"},
       listDead},
      {"dead replay",
       "Return dead letters to where they came from, in order and with fresh attempts",
       {deadQueueArgument, selectorOption, idOption, reasonOption, dryRunOption, jsonOption},
       {"roost dead replay DLQ.orders", "roost dead replay DLQ.orders --selector \"region = 'EU'\" --dry-run"},
       replayDead},
      {"dead purge",
       "Delete dead letters",
       {deadQueueArgument, selectorOption, idOption, reasonOption, dryRunOption, yesOption, jsonOption},
       {"roost dead purge DLQ.orders", "roost dead purge DLQ.orders --reason \"empty order\" --yes"},
       purgeDead},
  };
}

}  // namespace roost::cli
