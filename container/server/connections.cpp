#include "server/connections.hpp"

#include "platform/log.hpp"

#include <sys/resource.h>

namespace roost::server {
namespace {

constexpr std::size_t readBufferBytes = 192 << 10;  // what one read brings fits in a consumer's output, as deliveries
constexpr std::size_t operatorConnections = 32;
constexpr std::size_t warningsPerMinute = 100;
constexpr std::size_t longestWarning = 1000;

/// Takes all the descriptors that the process may have, and leaves some for the journal and the workers.
std::size_t descriptorsForSockets() {
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  if (::setrlimit(RLIMIT_NOFILE, &descriptors) != 0) ::getrlimit(RLIMIT_NOFILE, &descriptors);
  return descriptors.rlim_cur - std::min<std::size_t>(descriptors.rlim_cur / 2, 2048);
}

}  // namespace

Connections::Connections(Loop& loop)
    : readBuffer_(std::make_unique_for_overwrite<char[]>(readBufferBytes)),  // NOLINT(*-avoid-c-arrays)
      shared_{loop, {readBuffer_.get(), readBufferBytes}} {}

void Connections::configure(std::size_t limit, Duration handshakeTimeout) {
  limit_ = std::min(limit, descriptorsForSockets());
  handshakeTimeout_ = handshakeTimeout;
}

void Connections::add(Service& service, platform::FileDescriptor socket, admin::Peer peer) {
  if (open_.size() >= limit_ + (peer.isLocal() ? operatorConnections : 0)) {
    return warn(peer, fmt::format("refused: the limit of {} connections is reached (limits.connections)", limit_));
  }
  auto connection =
      std::make_unique<Connection>(shared_, service, std::move(socket), std::move(peer), handshakeTimeout_);
  const Connection* key = connection.get();
  open_.emplace(key, std::move(connection));
}

bool Connections::flush() {
  flushing_.swap(shared_.needFlush);
  for (Connection* connection : flushing_) {
    if (connection->flush()) continue;
    if (const auto fault = connection->fault()) warn(connection->peer(), "closed: " + *fault);
    open_.erase(connection);
  }
  flushing_.clear();
  return !shared_.needFlush.empty();
}

void Connections::stopReading() {
  for (const auto& [key, connection] : open_) connection->stopReading();
}

void Connections::closeAll(std::string_view reason) {
  for (const auto& [key, connection] : open_) connection->close(reason);
}

void Connections::closeUser(std::string_view user, std::string_view reason) {
  for (const auto& [key, connection] : open_) {
    if (connection->user() == user) connection->close(reason);
  }
}

/// Anybody who can connect can cause these lines, so they are rationed.
void Connections::warn(const admin::Peer& peer, std::string_view what) {
  if (shared_.loop.now() - warningsSince_ >= std::chrono::minutes(1)) {
    warningsSince_ = shared_.loop.now();
    warnings_ = 0;
  }
  if (++warnings_ > warningsPerMinute) return;
  log::warning("connection from {} {}", peer.name, what.substr(0, longestWarning));
  if (warnings_ == warningsPerMinute) log::warning("further faults of connections in this minute are not logged");
}

}  // namespace roost::server
