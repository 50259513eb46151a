// One socket's life as a stream of OpenWire commands, from negotiation and login on. It has no thread of its own and
// is for one at a time. A failure throws client::Error, and ends the channel's use.
#pragma once

#include "client/socket.hpp"
#include "openwire/negotiation.hpp"

#include <roost/client/error.hpp>

namespace roost::client {

/// The most that the client accepts from a broker, as one frame or one inflated body.
inline constexpr std::size_t maxIncomingBytes = 1 << 30;

/// What a broker's exception means here.
Error toError(const openwire::Exception& exception);

class Channel {
 public:
  /// Blocks until the broker has accepted `login`.
  Channel(const Endpoint& endpoint, const ConnectionOptions& options, openwire::ConnectionInfo login, Waiter& waiter);

  int descriptor() const { return socket_->descriptor(); }
  const openwire::Terms& terms() const { return terms_; }

  /// Adds a frame to the output and returns it, valid until the next call. A command that cannot be encoded throws
  /// FormatError, and one too large for the broker an Error with Cause::Limit; the channel stays usable.
  std::string_view queue(const auto& command) {
    const std::size_t start = output_.size();
    openwire::encode(command, terms_.version, output_);
    return checkedFrame(start);
  }
  void queueFrame(std::string_view frame) { output_.append(frame); }
  std::size_t unwritten() const { return output_.size() - written_; }

  /// Neither blocks. `read` says whether anything came.
  void write();
  bool read();

  /// The last read filled its space, so waiting for the descriptor may miss what TLS has buffered.
  bool mayHaveMore() const { return mayHaveMore_; }

  /// The next whole command that was read, valid until the next call of this or `read`; or null.
  const openwire::Command* next();

 private:
  std::string_view checkedFrame(std::size_t start);
  const openwire::Command& awaitCommand(Waiter& waiter, Instant deadline);
  void makeRoom();

  std::unique_ptr<Socket> socket_;
  openwire::Terms terms_{.maxFrameBytes = maxIncomingBytes};
  openwire::Decoder decoder_;

  std::string output_;
  std::size_t written_ = 0;

  std::unique_ptr<char[]> input_;
  std::size_t capacity_ = 0;
  std::string_view unread_;  // within input_
  bool mayHaveMore_ = false;
};

}  // namespace roost::client
