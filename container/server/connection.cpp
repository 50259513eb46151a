#include "server/connection.hpp"

#include <sys/socket.h>

namespace roost::server {
namespace {

constexpr auto farewellTime = std::chrono::seconds(5);

/// A busy connection keeps its buffer; one that has gone quiet, or sent something huge, gives it back.
void recycle(std::string& buffer) {
  constexpr std::size_t alwaysKept = 16 << 10;
  constexpr std::size_t neverKept = 4 << 20;
  const std::size_t capacity = buffer.capacity();
  const bool oversized = capacity > neverKept || (capacity > alwaysKept && buffer.size() < capacity / 64);
  buffer.clear();
  if (oversized) buffer.shrink_to_fit();
}

}  // namespace

Connection::Connection(Shared& shared, Service& service, platform::FileDescriptor socket, admin::Peer peer,
                       Duration patience)
    : shared_(shared),
      service_(service),
      socket_(std::move(socket)),
      peer_(std::move(peer)),
      watch_(shared.loop.watch(
          socket_.get(),
          [this] {
            if (mayRead_ || phase_ != Phase::Open) readOnce();
            wake();
          },
          [this] {
            blocked_ = false;
            wake();
          })),
      alarm_(shared.loop, [this] { onAlarm(); }),
      giveUpAt_(now() + patience) {
  conversation_ = service_.converse(*this, peer_, {});
  wake();
}

void Connection::wake() {
  if (!std::exchange(listed_, true)) shared_.needFlush.push_back(this);
}

void Connection::login(protocols::Credentials credentials, LoginCallback done) {
  service_.login(peer_, std::move(credentials),
                 [user = user_, done = std::move(done)](std::optional<protocols::Identity> identity) {
                   if (identity) *user = identity->user;
                   done(std::move(identity));
                 });
}

void Connection::close(std::string_view reason) {
  if (!conversation_) {
    phase_ = Phase::Over;
  } else if (!conversation_->ending()) {
    conversation_->close(reason);
  }
  wake();
}

std::optional<std::string> Connection::fault() const {
  if (!conversation_ || !conversation_->ending() || conversation_->ending()->orderly) return std::nullopt;
  return conversation_->ending()->reason;
}

/// Returns whether it got anything.
bool Connection::readOnce() {
  if (inputEnded_) return false;
  const ssize_t size = ::recv(socket_.get(), shared_.readBuffer.data(), shared_.readBuffer.size(), 0);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return false;
  inputEnded_ = size <= 0;
  if (phase_ != Phase::Open) return !inputEnded_;

  if (!inputEnded_) {
    const std::string_view bytes(shared_.readBuffer.data(), static_cast<std::size_t>(size));
    if (!conversation_) conversation_ = service_.converse(*this, peer_, bytes);
    conversation_->receive(bytes);
  } else if (conversation_) {
    conversation_->endOfInput();
  } else {
    phase_ = Phase::Over;
  }
  return !inputEnded_;
}

void Connection::onAlarm() {
  if (phase_ == Phase::Open && conversation_) {
    conversation_->onDeadline();
  } else if (now() >= giveUpAt_) {
    phase_ = Phase::Over;
  }
  wake();
}

/// Returns whether all is written.
bool Connection::writePending() {
  if (output_.empty()) return true;
  const ssize_t size = ::send(socket_.get(), output_.data() + written_, output_.size() - written_, MSG_NOSIGNAL);
  if (size < 0 && errno != EAGAIN && errno != EINTR) {
    onBroken();
    return false;
  }
  written_ += static_cast<std::size_t>(std::max<ssize_t>(size, 0));
  if (written_ < output_.size()) {
    blocked_ = true;
    watch_->awaitWritable();
    return false;
  }
  written_ = 0;
  recycle(output_);
  return true;
}

void Connection::writeOutput() {
  if (blocked_ || broken_ || !writePending()) return;
  conversation_->takeOutput(output_);
  writePending();
}

/// The client has gone, but what it sent first still counts. The socket's buffer bounds how much that is.
void Connection::onBroken() {
  broken_ = true;
  while (mayRead_ && readOnce()) {
  }
  if (phase_ == Phase::Open && !std::exchange(inputEnded_, true)) conversation_->endOfInput();
  beginEnding();
}

void Connection::beginEnding() {
  if (phase_ != Phase::Open) return;
  phase_ = Phase::Ending;
  giveUpAt_ = now() + farewellTime;
}

void Connection::advance() {
  if (!conversation_) return;
  if (phase_ == Phase::Open || phase_ == Phase::Ending) {
    const bool hadEnded = conversation_->ending().has_value();
    writeOutput();
    if (conversation_->ending()) {
      if (!hadEnded) writeOutput();
      beginEnding();
      if (broken_) {
        phase_ = Phase::Over;
      } else if (!blocked_) {
        ::shutdown(socket_.get(), SHUT_WR);
        phase_ = Phase::Lingering;
      }
    }
  }
  if (phase_ == Phase::Lingering && inputEnded_) phase_ = Phase::Over;
}

bool Connection::flush() {
  listed_ = false;
  advance();
  if (phase_ == Phase::Over) return std::exchange(listed_, true);

  const bool conversing = phase_ == Phase::Open && conversation_;
  if (!inputEnded_ && (!conversing || (mayRead_ && conversation_->wantsInput()))) watch_->awaitReadable();
  if (const auto deadline = conversing ? conversation_->deadline() : giveUpAt_) alarm_.ringBy(*deadline);
  return true;
}

}  // namespace roost::server
