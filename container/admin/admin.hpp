// The admin API, metrics and console, from request to response, with no sockets. Broker thread only. docs/api.md is the
// contract.
#pragma once

#include "admin/exchange.hpp"

#include <filesystem>
#include <memory>

namespace roost::broker {
class Broker;
}
namespace roost::platform {
class EventLoop;
}
namespace roost::runtime {
class Runtime;
}
namespace roost::store {
class Store;
}

namespace roost::admin {

struct ListenerReport {
  std::string protocol;
  std::string address;
  bool tls = false;
};

struct BridgeReport {
  std::string name;
  std::string from;
  std::string to;
  std::string reason;  // why it is not forwarding; empty when it is
  std::uint64_t forwarded = 0;
};

struct ServerReport {
  Timestamp started;
  bool stopping = false;
  std::size_t connections = 0;
  std::size_t connectionLimit = 0;
  std::vector<ListenerReport> listeners;
  std::string consoleUrl;  // empty without an http listener
  std::vector<BridgeReport> bridges;
};

/// What is administered. All of it outlives the Admin.
struct Container {
  std::filesystem::path home;
  platform::EventLoop& loop;
  broker::Broker& broker;
  store::Store& store;
  runtime::Runtime& runtime;
  std::function<ServerReport()> report;
  /// Ends the connections of a user whose password or rights have changed.
  std::function<void(const std::string& user)> disconnect;
};

struct Services;

class Admin {
 public:
  explicit Admin(Container container);
  ~Admin();

  /// Decides on a request before its body is read. Calls one of the two, at once or later.
  void admit(const Request& request, const std::function<void(const Caller&)>& admitted, const Responder& refused);

  /// Carries out an admitted request, and responds once, at once or later.
  void handle(const Request& request, std::string_view body, const Caller& caller, Responder respond);

  /// Takes a step of each long call. Returns true if more can be done at once. Call it before Broker::dispatch.
  bool poll();

  bool hasUsers() const;
  bool hasUser(std::string_view name) const;

  /// Checks a messaging client's password. Calls back once, at once or later; empty refuses.
  void login(const Peer& peer, const std::string& user, std::string password,
             std::function<void(std::optional<Caller>)> done);

 private:
  std::unique_ptr<Services> services_;
};

}  // namespace roost::admin
