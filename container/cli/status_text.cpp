#include "cli/status_text.hpp"

#include "cli/terminal.hpp"
#include "config/units.hpp"
#include "runtime/options.hpp"

#include <fmt/format.h>

#include <functional>
#include <map>

namespace roost::cli {
namespace {

using Cells = std::vector<std::string>;
using config::formatSize;

struct Rate {
  std::string heading;
  std::string_view counter;
};

std::string count(const Json& object, std::string_view key) { return grouped(numberAt(object, key)); }

std::string firstLine(const std::string& text) { return text.substr(0, text.find('\n')); }

std::string identity(const Json& entry) { return textAt(entry, "client_id") + '\n' + textAt(entry, "name"); }

class Page {
 public:
  Page(const Json& status, const Json& earlier) : status_(status), earlier_(earlier) {}

  std::string age(const Json& object, std::string_view key) const {
    const auto then = static_cast<std::int64_t>(numberAt(object, key));
    const auto now = static_cast<std::int64_t>(numberAt(status_, "time"));
    return then == 0 ? "" : config::formatDuration(std::chrono::milliseconds(now - then));
  }

  /// Adds a table of the entries of `list`, leaving out those for which `cells` gives none.
  void table(std::string_view list, Cells headings, const std::function<Cells(const Json&)>& cells,
             std::vector<Rate> rates = {}) {
    if (earlier_.is_null()) rates.clear();
    std::map<std::string, const Json*> before;
    for (const Json& entry : listAt(earlier_, list)) before[identity(entry)] = &entry;
    for (const Rate& rate : rates) headings.push_back(rate.heading);
    Table table(std::move(headings));
    for (const Json& entry : listAt(status_, list)) {
      Cells row = cells(entry);
      if (row.empty()) continue;
      for (const Rate& rate : rates) row.push_back(perSecond(entry, before[identity(entry)], rate.counter));
      table.add(std::move(row));
    }
    if (!table.empty()) text += "\n" + table.toString();
  }

  std::string text;

 private:
  std::string perSecond(const Json& entry, const Json* before, std::string_view counter) const {
    const std::uint64_t start = numberAt(earlier_, "time");
    const std::uint64_t end = numberAt(status_, "time");
    if (before == nullptr || end <= start || numberAt(entry, counter) < numberAt(*before, counter)) return "-";
    return grouped((numberAt(entry, counter) - numberAt(*before, counter)) * 1000 / (end - start));
  }

  const Json& status_;
  const Json& earlier_;
};

std::string usage(const Json& status, std::string_view resource) {
  const Json& figures = memberAt(status, resource);
  return fmt::format("{} {} of {}{}", resource, formatSize(numberAt(figures, "used")),
                     formatSize(numberAt(figures, "limit")), flagAt(figures, "full") ? " (FULL)" : "");
}

void addSummary(Page& page, const Json& status) {
  const Json& totals = memberAt(status, "totals");
  page.text += fmt::format(
      "Roost {}, pid {}, up {}{}, {}\n{} waiting, {}; {}, {}\n", textAt(status, "version"), numberAt(status, "pid"),
      page.age(status, "started"), flagAt(status, "stopping") ? ", stopping" : "",
      counted(numberAt(status, "connections"), "connection"), counted(numberAt(totals, "depth"), "message"),
      counted(numberAt(totals, "dead_letters"), "dead letter"), usage(status, "disk"), usage(status, "memory"));
  Cells listeners;
  for (const Json& listener : listAt(status, "listeners")) {
    listeners.push_back(fmt::format("{} {}{}", textAt(listener, "protocol"), textAt(listener, "address"),
                                    flagAt(listener, "tls") ? " (TLS)" : ""));
  }
  if (!listeners.empty()) page.text += fmt::format("Listening: {}\n", fmt::join(listeners, ", "));
  if (listAt(status, "deployments").empty()) page.text += "\nNothing is deployed: copy a library into deploy/.\n";
}

std::string sourceOf(const Json& handler) {
  const std::string provider = textAt(handler, "provider");
  return textAt(handler, "source") + (provider == runtime::embeddedProvider ? "" : " on " + provider);
}

void addHandlers(Page& page) {
  page.table("deployments", {"LIBRARY", "STATE", "VERSION", "RESTARTS"}, [](const Json& entry) {
    return Cells{textAt(entry, "library"), textAt(entry, "state"), textAt(entry, "version"), count(entry, "restarts")};
  });
  page.table("handlers", {"HANDLER", "LIBRARY", "STATE", "SOURCE", "BUSY", "COMMITTED", "FAILED", "DEAD"},
             [](const Json& entry) {
               return Cells{textAt(entry, "name"),
                            textAt(entry, "library"),
                            textAt(entry, "state"),
                            sourceOf(entry),
                            count(entry, "busy") + "/" + count(entry, "pool"),
                            count(entry, "committed"),
                            count(entry, "failed"),
                            count(entry, "dead_lettered")};
             },
             {{"COMMITS/S", "committed"}, {"FAILS/S", "failed"}});
  page.table("orphans", {"ORPHANED", "SUBSCRIBED", "STATE GROUPS", "TIMERS"}, [](const Json& entry) {
    return Cells{textAt(entry, "name"), flagAt(entry, "subscribed") ? "yes" : "no", count(entry, "state_groups"),
                 count(entry, "timers")};
  });
}

void addBacklogs(Page& page) {
  const auto headings = [](Cells cells) {
    cells.insert(cells.end(), {"DEPTH", "IN FLIGHT", "DELAYED", "RETRYING", "SIZE", "OLDEST", "CONSUMERS"});
    return cells;
  };
  const auto backlog = [&](const Json& entry, Cells cells) {
    const std::uint64_t cap = numberAt(entry, "max_bytes");
    cells.insert(cells.end(),
                 {count(entry, "depth"), count(entry, "in_flight"), count(entry, "delayed"), count(entry, "retrying"),
                  formatSize(numberAt(entry, "bytes")) + (cap == 0 ? "" : " of " + formatSize(cap)),
                  page.age(entry, "oldest"), count(entry, "consumers")});
    return cells;
  };
  const auto isDead = [](const Json& entry) { return textAt(entry, "name").starts_with("DLQ."); };
  const std::vector<Rate> rates{{"IN/S", "enqueued"}, {"OUT/S", "consumed"}};
  page.table(
      "queues", headings({"QUEUE"}),
      [&](const Json& entry) { return isDead(entry) ? Cells() : backlog(entry, {textAt(entry, "name")}); }, rates);
  page.table(
      "subscriptions", headings({"TOPIC", "SUBSCRIPTION", "CLIENT"}),
      [&](const Json& entry) {
        const std::string name = textAt(entry, "name") + (flagAt(entry, "durable") ? "" : "(live)");
        return backlog(entry, {textAt(entry, "topic"), name, textAt(entry, "client_id")});
      },
      rates);
  page.table("queues", {"DEAD LETTERS", "DEPTH", "SIZE"}, [&](const Json& entry) {
    if (!isDead(entry) || numberAt(entry, "depth") == 0) return Cells();
    return Cells{textAt(entry, "name"), count(entry, "depth"), formatSize(numberAt(entry, "bytes"))};
  });
}

void addLimits(Page& page) {
  page.table("limits", {"LIMIT", "USED", "ALLOWED"}, [](const Json& entry) {
    const std::string limit = textAt(entry, "limit");
    const auto show = limit.ends_with("_size") || limit.ends_with("_backlog") ? formatSize : grouped;
    if (numberAt(entry, "used") == 0) return Cells();
    return Cells{limit, show(numberAt(entry, "used")), show(numberAt(entry, "allowed"))};
  });
  page.table("held_back", {"HELD BACK", "FOR", "REASON"}, [&](const Json& entry) {
    return Cells{textAt(entry, "client"), page.age(entry, "since"), textAt(entry, "reason")};
  });
}

std::string describeDeployment(const Json& entry) {
  return fmt::format("library {} ({}): {}", textAt(entry, "library"), textAt(entry, "state"), textAt(entry, "error"));
}

std::string describeHandler(const Json& entry) {
  return fmt::format("handler {} is {}: {}", textAt(entry, "name"), textAt(entry, "state"), textAt(entry, "reason"));
}

std::string describeBridge(const Json& entry) {
  return firstLine(fmt::format("bridge {} is suspended: {}", textAt(entry, "name"), textAt(entry, "reason")));
}

void addBridges(Page& page) {
  page.table("bridges", {"BRIDGE", "STATE", "FROM", "TO", "FORWARDED"}, [](const Json& entry) {
    return Cells{textAt(entry, "name"), textAt(entry, "state"), textAt(entry, "from"), textAt(entry, "to"),
                 grouped(numberAt(entry, "forwarded"))};
  });
}

void addReasons(Page& page, const Json& status) {
  std::string lines;
  for (const Json& entry : listAt(status, "deployments")) {
    if (!textAt(entry, "error").empty()) lines += describeDeployment(entry) + "\n";
  }
  for (const Json& entry : listAt(status, "handlers")) {
    if (!textAt(entry, "reason").empty()) lines += firstLine(describeHandler(entry)) + "\n";
  }
  for (const Json& entry : listAt(status, "bridges")) {
    if (!textAt(entry, "reason").empty()) lines += describeBridge(entry) + "\n";
  }
  if (!lines.empty()) page.text += "\n" + printableLines(lines);
}

}  // namespace

std::string statusText(const Json& status, const Json& earlier) {
  Page page(status, earlier);
  addSummary(page, status);
  addHandlers(page);
  addBridges(page);
  addBacklogs(page);
  addLimits(page);
  addReasons(page, status);
  return page.text;
}

std::vector<std::string> statusFaults(const Json& status) {
  std::vector<std::string> faults;
  for (const Json& entry : listAt(status, "deployments")) {
    const std::string state = textAt(entry, "state");
    if (state == "failed" || state == "restarting") faults.push_back(firstLine(describeDeployment(entry)));
  }
  for (const Json& entry : listAt(status, "handlers")) {
    if (textAt(entry, "state") == "suspended") faults.push_back(firstLine(describeHandler(entry)));
  }
  for (const Json& entry : listAt(status, "bridges")) {
    if (textAt(entry, "state") == "suspended") faults.push_back(describeBridge(entry));
  }
  return faults;
}

}  // namespace roost::cli
