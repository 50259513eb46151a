// All open connections, and the limit on their number. Broker thread only.
#pragma once

#include "server/connection.hpp"

#include <unordered_map>

namespace roost::server {

class Connections {
 public:
  explicit Connections(Loop& loop);

  /// The limit is lowered to what the process's file descriptors allow.
  void configure(std::size_t limit, Duration handshakeTimeout);

  /// Past the limit it closes the socket. A few more may use the Unix socket, so that an operator can still look.
  void add(Service& service, platform::FileDescriptor socket, admin::Peer peer);

  /// Writes to each connection that has something to say. Returns true if another flush is needed.
  bool flush();

  void stopReading();
  void closeAll(std::string_view reason);
  void closeUser(std::string_view user, std::string_view reason);

  std::size_t size() const { return open_.size(); }
  std::size_t limit() const { return limit_; }

 private:
  void warn(const admin::Peer& peer, std::string_view what);

  std::unique_ptr<char[]> readBuffer_;  // NOLINT(*-avoid-c-arrays): pages that are never read into stay unmapped
  Connection::Shared shared_;
  std::vector<Connection*> flushing_;
  std::unordered_map<const Connection*, std::unique_ptr<Connection>> open_;
  std::size_t limit_ = 0;
  Duration handshakeTimeout_{};
  platform::Instant warningsSince_;
  std::size_t warnings_ = 0;
};

}  // namespace roost::server
