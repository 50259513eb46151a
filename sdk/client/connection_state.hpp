// A connection's sessions and temporary destinations. Guarded by the link's lock.
#pragma once

#include "client/link.hpp"

namespace roost::client {

class SessionState;

class ConnectionState : public std::enable_shared_from_this<ConnectionState> {
 public:
  ConnectionState(std::string_view url, const ConnectionOptions& options) : link_(Link::open(url, options)) {}

  Link& link() const { return *link_; }

  std::shared_ptr<SessionState> addSession(Lock& lock, SessionMode mode);
  void forget(const SessionState& session);

  bool isStarted() const { return started_; }
  void start();
  void stop(Lock& lock);

  /// Takes the lock itself.
  void close();

 private:
  std::shared_ptr<Link> link_;
  std::vector<std::shared_ptr<SessionState>> sessions_;
  bool started_ = true;
  bool closed_ = false;
};

class TemporaryState final : public Resource {
 public:
  TemporaryState(Lock& lock, std::shared_ptr<ConnectionState> connection, DestinationKind kind);
  /// Takes the lock itself, unless `remove` has been called.
  ~TemporaryState() override;

  const Destination& destination() const { return destination_; }
  void remove();
  void announce() override;

 private:
  openwire::DestinationInfo command(bool removal) const;

  std::shared_ptr<ConnectionState> connection_;
  std::int64_t id_;
  Destination destination_;
  std::shared_ptr<Tally> announced_ = std::make_shared<Tally>();
  bool removed_ = false;
};

}  // namespace roost::client
