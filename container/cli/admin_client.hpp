// Calls the running container's admin API over the home's Unix socket.
#pragma once

#include <boost/json/value.hpp>

#include <chrono>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace roost::cli {

/// No container answers in that home.
class NotRunning : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Each call throws NotRunning, or std::runtime_error with the `error` of a reply that is not a success.
class AdminClient {
 public:
  /// With no `patience`, a call waits as long as the work takes.
  explicit AdminClient(std::filesystem::path home, std::optional<std::chrono::seconds> patience = std::nullopt)
      : home_(std::move(home)), patience_(patience) {}

  boost::json::value get(const std::string& target) const { return call("GET", target, nullptr); }
  boost::json::value post(const std::string& target, const boost::json::value& body = boost::json::object()) const {
    return call("POST", target, body);
  }

  /// A null body is not sent.
  boost::json::value call(std::string_view method, const std::string& target, const boost::json::value& body) const;

 private:
  std::filesystem::path home_;
  std::optional<std::chrono::seconds> patience_;
};

/// Percent-encodes a path segment or a query value.
std::string urlEncoded(std::string_view text);

}  // namespace roost::cli
