#include "client/channel.hpp"

#include <poll.h>

#include <algorithm>

namespace roost::client {
namespace {

constexpr std::size_t readBytes = 256 << 10;
constexpr std::size_t keptBufferBytes = 4 << 20;

}  // namespace

Error toError(const openwire::Exception& exception) {
  using enum Error::Cause;
  using Known = std::pair<std::string_view, Error::Cause>;
  static constexpr std::array known{Known{"SecurityException", Security},
                                    Known{"InvalidDestinationException", InvalidDestination},
                                    Known{"DestinationDoesNotExistException", InvalidDestination},
                                    Known{"InvalidSelectorException", InvalidSelector},
                                    Known{"InvalidClientIDException", InvalidClientId},
                                    Known{"MessageFormatException", InvalidMessage},
                                    Known{"ResourceAllocationException", Limit},
                                    Known{"TransactionRolledBackException", RolledBack}};
  const auto* const match =
      std::ranges::find_if(known, [&](const Known& entry) { return exception.className.ends_with(entry.first); });
  return {match != known.end() ? match->second : Refused,
          std::string(exception.text.empty() ? exception.className : exception.text)};
}

Channel::Channel(const Endpoint& endpoint, const ConnectionOptions& options, openwire::ConnectionInfo login,
                 Waiter& waiter) {
  const Instant deadline = after(options.timeout);
  socket_ = Socket::connect(endpoint, options.tls, waiter, deadline);
  openwire::appendOffer(terms_, output_);
  try {
    const auto* const offer = std::get_if<openwire::WireFormatInfo>(&awaitCommand(waiter, deadline));
    if (offer == nullptr) throw FormatError("it does not begin with an offer");
    terms_ = openwire::negotiate(terms_, *offer);
  } catch (const std::runtime_error& error) {
    const auto* const ours = dynamic_cast<const Error*>(&error);
    if (ours != nullptr && ours->cause() == Error::Cause::Security) throw;
    throw Error(ours != nullptr ? ours->cause() : Error::Cause::Disconnected,
                error.what() + std::string(" (is it an OpenWire port, and does it need ssl://?)"));
  }

  login.header = {.commandId = -1, .responseRequired = true};
  queue(login);
  for (;;) {
    const openwire::Command& reply = awaitCommand(waiter, deadline);
    if (std::holds_alternative<openwire::Response>(reply)) return;
    if (const auto* refusal = std::get_if<openwire::ExceptionResponse>(&reply)) throw toError(refusal->exception);
    if (const auto* error = std::get_if<openwire::ConnectionError>(&reply)) throw toError(error->exception);
  }
}

const openwire::Command& Channel::awaitCommand(Waiter& waiter, Instant deadline) {
  for (;; read()) {
    if (const openwire::Command* const command = next()) return *command;
    write();
    if (!mayHaveMore_) socket_->await(unwritten() > 0 ? POLLIN | POLLOUT : POLLIN, waiter, deadline);
  }
}

std::string_view Channel::checkedFrame(std::size_t start) {
  const std::size_t size = output_.size() - start - sizeof(std::int32_t);
  if (size <= terms_.maxFrameBytes) return std::string_view(output_).substr(start);
  output_.resize(start);
  throw Error(Error::Cause::Limit, "a message of " + std::to_string(size) + " bytes is over the broker's limit of " +
                                       std::to_string(terms_.maxFrameBytes) + ", headers included");
}

void Channel::write() {
  if (unwritten() == 0) return;
  written_ += socket_->write(std::string_view(output_).substr(written_));
  if (written_ < unwritten()) return;  // moving the rest forward would cost more than writing it did
  output_.erase(0, std::exchange(written_, 0));
  if (output_.empty() && output_.capacity() > keptBufferBytes) output_.shrink_to_fit();
}

bool Channel::read() {
  makeRoom();
  const std::span<char> space = std::span(input_.get(), capacity_).subspan(unread_.size());
  const std::size_t size = socket_->read(space);
  unread_ = {input_.get(), unread_.size() + size};
  mayHaveMore_ = size == space.size();
  return size > 0;
}

// Moves the start of the next frame to the front of a buffer that can hold all of it.
void Channel::makeRoom() {
  const std::size_t needed = std::max(openwire::frameSize(unread_, maxIncomingBytes), unread_.size() + 1);
  const std::size_t wanted = needed > readBytes ? needed + readBytes : readBytes;
  std::unique_ptr<char[]> previous;
  if (needed > capacity_ || (capacity_ > keptBufferBytes && wanted == readBytes)) {
    previous = std::exchange(input_, std::make_unique_for_overwrite<char[]>(wanted));
    capacity_ = wanted;
  }
  if (!unread_.empty() && unread_.data() != input_.get()) std::memmove(input_.get(), unread_.data(), unread_.size());
  unread_ = {input_.get(), unread_.size()};
}

const openwire::Command* Channel::next() {
  try {
    const std::optional<std::string_view> frame = openwire::takeFrame(unread_, maxIncomingBytes);
    return frame ? &decoder_.decode(*frame, terms_.version) : nullptr;
  } catch (const FormatError& error) {
    throw Error(Error::Cause::Disconnected, std::string("the broker sent a malformed frame: ") + error.what());
  }
}

}  // namespace roost::client
