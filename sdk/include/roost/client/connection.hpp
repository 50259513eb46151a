// A connection to a broker, and the factory that makes them. For any thread.
#pragma once

#include <roost/client/session.hpp>

namespace roost::client {

class ConnectionState;

class Connection {
 public:
  using ErrorListener = std::function<void(const Error&)>;

  /// Connects to `unix:///path/of/home`, `tcp://host:port`, `ssl://host:port` or `failover:(url,url)`.
  explicit Connection(std::string_view url, const ConnectionOptions& options = {});
  Connection(Connection&&) noexcept = default;
  Connection& operator=(Connection other) noexcept {
    state_.swap(other.state_);
    return *this;
  }
  ~Connection();

  [[nodiscard]] Session createSession(SessionMode mode = SessionMode::AutoAcknowledge) &;

  /// A new connection is started. While it is stopped, consumers get nothing; stop() waits for running listeners.
  void start();
  void stop();

  std::string clientId() const;

  /// Hears of what no call can throw: a lost connection, a refused non-persistent message, a listener's exception.
  /// It runs on the connection's own thread and should only take note.
  void setErrorListener(ErrorListener listener);

  /// Flushes and closes every session.
  void close();

 private:
  std::shared_ptr<ConnectionState> state_;
};

class ConnectionFactory {
 public:
  /// Throws std::invalid_argument for a malformed URL.
  explicit ConnectionFactory(std::string url, ConnectionOptions options = {});

  [[nodiscard]] Connection createConnection() const { return Connection(url_, options_); }
  [[nodiscard]] Connection createConnection(std::string_view clientId) const;
  [[nodiscard]] Connection createConnection(std::string_view user, std::string_view password) const;

  const std::string& url() const { return url_; }
  const ConnectionOptions& options() const { return options_; }

 private:
  std::string url_;
  ConnectionOptions options_;
};

}  // namespace roost::client
