// What the API's calls are made of: their routes, what they may use, and how they answer. Broker thread only.
#pragma once

#include "admin/admin.hpp"
#include "admin/logins.hpp"
#include "admin/tokens.hpp"
#include "broker/broker.hpp"

#include <list>

namespace roost::admin {

struct Route;

/// One request being carried out.
class Call {
 public:
  Call(const Route& route, Request request, Caller caller, Responder respond)
      : route(route), request(std::move(request)), caller(std::move(caller)), respond_(std::move(respond)) {}

  /// Only the first answer counts. That of a POST goes into the audit log.
  void respond(const Response& response);
  void answer(Json body = Json::object()) { respond({.body = std::move(body).text()}); }

  /// Runs `work`, and answers for it if it throws because of the request. Returns whether it went through.
  bool attempt(const std::function<void()>& work);

  const Route& route;
  const Request request;
  const Caller caller;
  Parameters parameters;

 private:
  void audit(const Response& response) const;

  Responder respond_;
};

using CallPointer = std::shared_ptr<Call>;

/// Calls that take more than one turn of the loop.
class Jobs {
 public:
  enum class Step {
    Again,
    Waiting,  // for something that wakes the loop by itself
    Done
  };

  void add(CallPointer call, std::function<Step()> step) { jobs_.push_back({std::move(call), std::move(step)}); }

  /// Returns true if a job wants another step at once.
  bool poll();

 private:
  struct Job {
    CallPointer call;
    std::function<Step()> step;
  };
  std::list<Job> jobs_;
};

struct Services : Container {
  explicit Services(Container container) : Container(std::move(container)) {}

  /// The broker, with the caller's rights.
  std::shared_ptr<broker::Client> connect(const Call& call);

  void answerOnceDurable(const CallPointer& call, broker::Ticket ticket, Json body = Json::object());

  Users users{home};
  Logins logins{loop, users};
  Tokens links{std::chrono::minutes(5)};
  Tokens sessions{std::chrono::hours(12)};
  Background formatter{loop};
  Jobs jobs;
};

enum class Access {
  Public,
  Login,  // a password or a session; the call checks the rights
  Link,   // a password or a one-time link
  Local   // the Unix socket only
};

struct Route {
  std::string_view method;
  std::string_view path;
  Access access;
  std::vector<std::string_view> parameters;
  void (*run)(Services&, const CallPointer&);
  bool secretAnswer = false;
};

using Routes = std::vector<Route>;

Routes statusRoutes();
Routes messageRoutes();
Routes deadLetterRoutes();
Routes handlerRoutes();
Routes homeRoutes();
Routes consoleRoutes();

/// What follows `scheme` in the request's Authorization header, if it has that scheme.
std::optional<std::string_view> credentials(const Request& request, std::string_view scheme);

}  // namespace roost::admin
