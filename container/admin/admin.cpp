#include "admin/admin.hpp"

#include "admin/call.hpp"
#include "platform/log.hpp"

#include <strings.h>

namespace roost::admin {
namespace {

using Admitted = std::function<void(const Caller&)>;

std::string_view pathOf(const Request& request) {
  return std::string_view(request.target).substr(0, request.target.find('?'));
}

const Route* findRoute(const Request& request) {
  static const Routes routes = [] {
    Routes all;
    for (const Routes& part :
         {statusRoutes(), messageRoutes(), deadLetterRoutes(), handlerRoutes(), homeRoutes(), consoleRoutes()}) {
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }();
  const auto found = std::ranges::find(routes, pathOf(request), &Route::path);
  return found == routes.end() ? nullptr : &*found;
}

/// A browser sends a remembered password along with a request that another site makes it send.
bool isFromAnotherSite(const Request& request) {
  if (!request.fetchSite.empty()) return request.fetchSite != "same-origin" && request.fetchSite != "none";
  return !request.origin.empty() && !request.origin.ends_with("://" + request.host);
}

bool isJson(const std::string& contentType) {
  return ::strcasecmp(contentType.substr(0, contentType.find_first_of("; ")).c_str(), "application/json") == 0;
}

/// What is wrong with a request, whoever makes it.
std::optional<Response> objection(const Route* route, const Request& request) {
  if (route == nullptr) return failure(404, fmt::format("there is no call {}", pathOf(request)));
  if (request.method != route->method) {
    Response response = failure(405, fmt::format("{} needs {}", route->path, route->method));
    response.headers = route->method == "GET" ? "Allow: GET, HEAD\r\n" : "Allow: POST\r\n";
    return response;
  }
  if (route->access == Access::Local && !request.peer.isLocal()) {
    return failure(403, fmt::format("{} works on the Unix socket only", route->path));
  }
  if (route->access != Access::Public && isFromAnotherSite(request)) return failure(403, "another site may not call");
  if (request.method == "GET") {
    if (request.hasBody) return failure(400, "a GET takes no body");
  } else if (!isJson(request.contentType)) {
    return failure(415, "a POST needs Content-Type: application/json");
  } else if (pathOf(request) != request.target) {
    return failure(400, "a POST takes its parameters in its body");
  }
  return std::nullopt;
}

Response challenge(std::string_view reason) {
  Response response = failure(401, reason);
  response.headers = "WWW-Authenticate: Basic realm=\"Roost\", charset=\"UTF-8\"\r\n";
  return response;
}

void authenticate(Services& services, const Request& request, Access access, const Admitted& admitted,
                  const Responder& refused) {
  if (const auto token = credentials(request, "Bearer")) {
    const auto user = (access == Access::Link ? services.links : services.sessions).userOf(*token);
    if (!user) return refused(challenge(access == Access::Link ? "this link is used or expired" : "log in again"));
    if (access == Access::Link) services.links.revoke(*token);
    return admitted(user->empty() ? Caller{} : services.users.caller(*user));
  }
  const std::string pair = decodeBase64(credentials(request, "Basic").value_or("")).value_or("");
  const std::size_t colon = pair.find(':');
  if (colon == std::string::npos) return refused(challenge("a login is needed"));
  const std::string user = pair.substr(0, colon);
  services.logins.check(request.peer, user, pair.substr(colon + 1), [=, &services](Logins::Verdict verdict) {
    if (verdict == Logins::Verdict::Accepted) return admitted(services.users.caller(user));
    if (verdict == Logins::Verdict::TooMany) return refused(failure(429, "too many logins are waiting; try later"));
    refused(challenge("wrong user name or password"));
  });
}

}  // namespace

Admin::Admin(Container container) : services_(std::make_unique<Services>(std::move(container))) {}
Admin::~Admin() = default;

void Admin::admit(const Request& request, const Admitted& admitted, const Responder& refused) {
  const Route* route = findRoute(request);
  const Access access = route != nullptr ? route->access : Access::Login;
  const auto decide = [admitted, refused, fault = objection(route, request)](const Caller& caller) {
    fault ? refused(*fault) : admitted(caller);
  };
  if (access == Access::Public || request.peer.isLocal()) return decide({});
  authenticate(*services_, request, access, decide, refused);
}

void Admin::handle(const Request& request, std::string_view body, const Caller& caller, Responder respond) {
  const Route& route = *findRoute(request);
  const auto call = std::make_shared<Call>(route, request, caller, std::move(respond));
  call->attempt([&] {
    if (!caller.user.empty() && !hasUser(caller.user)) throw ApiError(403, "this user has been removed");
    if (route.access != Access::Public) {
      call->parameters = route.method == "GET" ? Parameters::fromTarget(request.target) : Parameters::fromJson(body);
      call->parameters.allowOnly(route.parameters);
    }
    route.run(*services_, call);
  });
}

bool Admin::poll() { return services_->jobs.poll(); }

bool Admin::hasUsers() const { return !services_->users.empty(); }
bool Admin::hasUser(std::string_view name) const { return services_->users.find(name) != nullptr; }

void Admin::login(const Peer& peer, const std::string& user, std::string password,
                  std::function<void(std::optional<Caller>)> done) {
  services_->logins.check(peer, user, std::move(password),
                          [this, user, done = std::move(done)](Logins::Verdict verdict) {
                            if (verdict != Logins::Verdict::Accepted) return done(std::nullopt);
                            done(services_->users.caller(user));
                          });
}

}  // namespace roost::admin
