// A request to the admin API and its answer, apart from how they travel.
#pragma once

#include "broker/types.hpp"

#include <sys/types.h>

#include <functional>

namespace roost::admin {

/// The other end of a connection.
struct Peer {
  std::string name;              // "127.0.0.1:50412", or "pid 812" on the Unix socket
  std::string host;              // "127.0.0.1"
  std::optional<uid_t> account;  // on the Unix socket only

  bool isLocal() const { return account.has_value(); }
};

/// A request's head. A header that is absent is empty.
struct Request {
  std::string method;
  std::string target;
  std::string host;
  std::string origin;
  std::string fetchSite;
  std::string authorization;
  std::string contentType;
  bool hasBody = false;
  Peer peer;
};

/// Who has been let in.
struct Caller {
  std::string user;                      // empty when nobody logged in
  std::optional<broker::Rights> rights;  // empty for all rights
  bool monitor = false;                  // sees all of status and metrics whatever the rights
};

struct Response {
  int status = 200;
  std::string body;
  std::string_view contentType = "application/json";
  std::string_view headers;  // further lines, each with its CRLF
};

using Responder = std::function<void(const Response&)>;

/// `{"error": reason}`.
Response failure(int status, std::string_view reason);

/// Ends a call with that status.
class ApiError : public std::runtime_error {
 public:
  ApiError(int status, const std::string& reason) : std::runtime_error(reason), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

}  // namespace roost::admin
