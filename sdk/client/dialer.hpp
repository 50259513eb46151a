// Makes channels to the brokers of a URL, trying each in turn with back-off. One thread dials; any may cancel.
#pragma once

#include "client/channel.hpp"

#include <functional>

namespace roost::client {

class Dialer {
 public:
  /// Throws std::invalid_argument for a malformed URL.
  Dialer(std::string_view url, ConnectionOptions options);

  /// Blocks until a broker accepts the login. Throws Error when it is refused, when the URL's attempts are used up, or
  /// with Cause::Closed when cancelled. Each call presents the same connection id, so that a broker knows a resend.
  std::unique_ptr<Channel> dial();
  void cancel() { waiter_.interrupt(); }

  bool reconnects() const { return url_.failover && url_.retries != 0; }
  const ConnectionOptions& options() const { return options_; }
  const std::string& connectionId() const { return connectionId_; }
  const std::string& clientId() const { return options_.clientId.empty() ? connectionId_ : options_.clientId; }
  /// Of the last channel made.
  const std::string& address() const { return url_.endpoints[current_].text; }

 private:
  BrokerUrl url_;
  ConnectionOptions options_;
  std::string connectionId_;
  std::size_t current_ = 0;
  bool hasConnected_ = false;
  Waiter waiter_;
};

}  // namespace roost::client
