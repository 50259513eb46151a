#include "admin/call.hpp"

#include "platform/log.hpp"

#include <pwd.h>
#include <strings.h>

namespace roost::admin {
namespace {

constexpr std::size_t longestAuditedValue = 500;

int statusOf(broker::Refusal::Cause cause) {
  using enum broker::Refusal::Cause;
  if (cause == Forbidden) return 403;
  return cause == InUse || cause == Limit ? 409 : 400;
}

std::string accountName(uid_t account) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> strings{};
  ::getpwuid_r(account, &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(account);
}

bool isPrivate(std::string_view parameter) {
  return parameter == "message" || parameter == "value" || parameter == "password_hash";
}

}  // namespace

void Call::respond(const Response& response) {
  if (!respond_) return;
  if (route.method == "POST") audit(response);
  std::exchange(respond_, nullptr)(response);
}

void Call::audit(const Response& response) const {
  std::string action(route.path.substr(std::string_view("/api/").size()));
  for (const std::string_view name : route.parameters) {
    if (!parameters.has(name) || isPrivate(name)) continue;
    action += fmt::format(" {}={}", name, std::string_view(parameters.json(name)).substr(0, longestAuditedValue));
  }
  action += fmt::format(" from {}: {}", request.peer.name, response.status == 200 ? "done" : "refused");
  if (response.body != "{}" && (response.status != 200 || !route.secretAnswer)) {
    action += ' ' + response.body.substr(0, longestAuditedValue);
  }
  // A colon cannot be part of a user's name.
  const std::string user = request.peer.isLocal() ? "unix:" + accountName(*request.peer.account) : caller.user;
  log::audit(user.empty() ? "console:link" : user, action);
}

bool Call::attempt(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const ApiError& error) {
    respond(failure(error.status(), error.what()));
  } catch (const broker::Refusal& refusal) {
    respond(failure(statusOf(refusal.cause()), refusal.what()));
  } catch (const FormatError& error) {
    respond(failure(400, error.what()));
  } catch (const std::invalid_argument& error) {
    respond(failure(400, error.what()));
  }
  return false;
}

bool Jobs::poll() {
  bool again = false;
  for (auto job = jobs_.begin(); job != jobs_.end();) {
    Step step = Step::Done;
    job->call->attempt([&] { step = job->step(); });
    again = again || step == Step::Again;
    job = step == Step::Done ? jobs_.erase(job) : std::next(job);
  }
  return again;
}

std::shared_ptr<broker::Client> Services::connect(const Call& call) {
  static broker::ClientEvents unheeded;
  return broker.connect(
      {.name = "admin " + call.request.peer.name, .user = call.caller.user, .rights = call.caller.rights}, unheeded);
}

void Services::answerOnceDurable(const CallPointer& call, broker::Ticket ticket, Json body) {
  jobs.add(call, [this, call, ticket, body = std::move(body)] {
    if (!broker.isDurable(ticket)) return Jobs::Step::Waiting;
    call->answer(body);
    return Jobs::Step::Done;
  });
}

std::optional<std::string_view> credentials(const Request& request, std::string_view scheme) {
  const std::string_view header = request.authorization;
  if (header.find(' ') != scheme.size() || ::strncasecmp(header.data(), scheme.data(), scheme.size()) != 0) return {};
  return header.substr(scheme.size() + 1);
}

}  // namespace roost::admin
