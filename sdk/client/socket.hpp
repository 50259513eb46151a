// A connected, non-blocking byte stream: Unix, TCP or TLS. One thread at a time. A failure throws client::Error with
// the bare reason, and never raises SIGPIPE.
#pragma once

#include "client/url.hpp"
#include "client/waiting.hpp"

#include <roost/client/options.hpp>

#include <memory>
#include <span>

namespace roost::client {

class Socket {
 public:
  /// Blocks until connected. An interrupted `waiter` throws with Cause::Closed.
  static std::unique_ptr<Socket> connect(const Endpoint& endpoint, const TlsOptions& tls, Waiter& waiter,
                                         Instant deadline);

  explicit Socket(FileDescriptor descriptor) : descriptor_(std::move(descriptor)) {}
  virtual ~Socket() = default;

  /// Each returns how many bytes it moved: 0 if it would have to wait. The end of the stream is a failure.
  virtual std::size_t read(std::span<char> space);
  /// After a short write, the next must start with the bytes that were left.
  virtual std::size_t write(std::string_view bytes);

  int descriptor() const { return descriptor_.get(); }

  /// Blocks until poll(2) `events`; throws at the deadline or when interrupted.
  void await(short events, Waiter& waiter, Instant deadline) const;

 private:
  FileDescriptor descriptor_;
};

/// Shakes hands over `plain`, and verifies that the certificate is trusted and is for `host`.
std::unique_ptr<Socket> startTls(FileDescriptor plain, const std::string& host, const TlsOptions& options,
                                 Waiter& waiter, Instant deadline);

}  // namespace roost::client
