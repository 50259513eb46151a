#include "cli/admin_client.hpp"
#include "cli/status_text.hpp"
#include "cli/terminal.hpp"
#include "platform/clock.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <thread>

namespace roost::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t defaultRows = 50;

std::string statusTarget(const Invocation& invocation) {
  std::string target = "/api/status";
  const bool wantsAll = invocation.has("--all") || invocation.has(jsonOption.name);
  if (!wantsAll) target += fmt::format("?limit={}", defaultRows);
  if (invocation.has("--match")) target += (wantsAll ? "?match=" : "&match=") + urlEncoded(invocation.text("--match"));
  return target;
}

std::string render(const Json& status, const Json& earlier) {
  std::string text = statusText(status, earlier);
  const Json& totals = memberAt(status, "totals");
  const std::uint64_t all = numberAt(totals, "queues") + numberAt(totals, "subscriptions");
  const std::uint64_t shown = listAt(status, "queues").size() + listAt(status, "subscriptions").size();
  if (shown >= all) return text;
  return text + fmt::format("\nShowing {} of {} queues and subscriptions; see --all and --match.\n", grouped(shown),
                            grouped(all));
}

/// Replaces the last frame on a terminal, cut to the window's height so that its top stays in view.
void showFrame(std::string_view text) {
  winsize window{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0) return fmt::print("{}\n", text);
  std::size_t end = window.ws_row == 0 ? text.size() : 0;
  for (int row = 1; row < window.ws_row && end < text.size(); ++row) end = text.find('\n', end) + 1;
  fmt::print("\x1b[H\x1b[J{}", text.substr(0, end));
}

Json askOnceRunning(const AdminClient& admin, const std::string& target, platform::Instant deadline) {
  for (;; std::this_thread::sleep_for(10ms)) {
    try {
      return admin.get(target);
    } catch (const NotRunning&) {
      if (platform::steadyTime() >= deadline) throw;
    }
  }
}

int status(const Invocation& invocation) {
  const AdminClient admin(invocation.home(), 30s);
  const bool isWatching = invocation.has("--watch");
  const auto interval = std::max(invocation.duration("--interval").value_or(1s), 10ms);
  const platform::Instant deadline = platform::steadyTime() + invocation.duration("--wait").value_or(0s);
  for (Json earlier;; std::this_thread::sleep_for(interval)) {
    Json now = askOnceRunning(admin, statusTarget(invocation), deadline);
    if (invocation.has(jsonOption.name)) {
      printJson(now);
    } else if (isWatching) {
      showFrame(render(now, earlier));
    } else {
      fmt::print("{}", render(now, earlier));
    }
    const std::vector<std::string> faults = statusFaults(now);
    if (invocation.has("--check") && !faults.empty()) throw std::runtime_error(fmt::to_string(fmt::join(faults, "\n")));
    if (!isWatching || std::fflush(stdout) != 0) return 0;
    earlier = std::move(now);
  }
}

}  // namespace

Commands statusCommands() {
  return {{"status",
           "Show handlers, queues, subscriptions, dead letters and disk",
           {jsonOption,
            {"--check", "", "Exit with 1 if a deployment has failed or is restarting, or a handler is suspended"},
            {"--wait", "D", "Wait up to this long for a container that is starting"},
            {"--watch", "", "Keep showing it, with rates, until Ctrl-C"},
            {"--interval", "D", "The time between two looks of --watch (default: 1s)"},
            {"--match", "TEXT", "Only the queues and subscriptions whose name contains TEXT"},
            {"--all", "", "Every queue and subscription, not only the 50 deepest"}},
           {"roost status", "roost status --watch", "roost status --check --json", "roost status --wait 30s"},
           status}};
}

}  // namespace roost::cli
