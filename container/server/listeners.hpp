// The ways in: the home's Unix socket and the configured listeners, what each speaks and whom it lets in. Broker
// thread only.
#pragma once

#include "admin/admin.hpp"
#include "config/configuration.hpp"
#include "server/connections.hpp"

namespace roost::server {

class Listeners {
 public:
  /// Where accepted clients go.
  struct Backend {
    Connections& connections;
    protocols::Protocols& protocols;
    admin::Admin& admin;
  };

  /// Binds them all, or throws. Clients wait until `open`.
  Listeners(Loop& loop, const std::filesystem::path& home, const config::Configuration& configuration);
  ~Listeners();

  /// Connections are destroyed before this object, and it is not used after the backend has gone.
  void open(Backend backend);
  void close();

  /// Reads the certificates again, or throws and changes nothing. Addresses and who may log in stay as they were.
  void reconfigure(const config::Configuration& configuration);

  std::vector<admin::ListenerReport> report() const;

  /// Empty without an http listener.
  std::string consoleUrl() const;

 private:
  class Listener;

  Loop& loop_;
  std::filesystem::path socketPath_;
  bool anonymous_;
  Duration handshakeTimeout_{};
  std::optional<Backend> backend_;
  std::vector<std::unique_ptr<Listener>> listeners_;
};

}  // namespace roost::server
