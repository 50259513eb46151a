#include "client/dialer.hpp"

#include <algorithm>
#include <random>

namespace roost::client {
namespace {

// Short, because each message carries it up to three times. 96 random bits.
std::string newConnectionId() {
  std::random_device random;
  std::string id = "ID:";
  for (int part = 0; part < 3; ++part) {
    std::array<char, 8> digits;
    id.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), random(), 36).ptr);
  }
  return id;
}

}  // namespace

Dialer::Dialer(std::string_view url, ConnectionOptions options)
    : url_(BrokerUrl::parse(url)), options_(std::move(options)), connectionId_(newConnectionId()) {
  if (url_.randomize) std::ranges::shuffle(url_.endpoints, std::random_device());
}

std::unique_ptr<Channel> Dialer::dial() {
  const openwire::ConnectionInfo login{.connectionId = {connectionId_},
                                       .clientId = clientId(),
                                       .user = options_.user,
                                       .password = options_.password,
                                       .faultTolerant = url_.failover,
                                       .failoverReconnect = hasConnected_};
  const int rounds = hasConnected_ ? url_.retries : url_.startupRetries;
  Duration delay = url_.firstDelay;
  // After a loss the pause comes first, so that a broker which accepts and then drops us is not hammered.
  for (std::int64_t round = hasConnected_ ? 1 : 0;; ++round) {
    if (round > 0) {
      if (waiter_.wait(-1, 0, after(delay)) == Waiter::Result::Interrupted) {
        throw Error(Error::Cause::Closed, "the connection is closed");
      }
      delay = std::min(2 * delay, url_.longestDelay);
    }
    std::string failures;
    for (std::size_t tried = 0; tried < url_.endpoints.size(); ++tried) {
      try {
        auto channel = std::make_unique<Channel>(url_.endpoints[current_], options_, login, waiter_);
        hasConnected_ = true;
        return channel;
      } catch (const Error& error) {
        using enum Error::Cause;
        failures += (failures.empty() ? "cannot connect to " : "; nor to ") + address() + ": " + error.what();
        // A broker may hold our client id until it notices that the old socket is dead.
        const bool passing = error.cause() == Disconnected || error.cause() == Limit || error.cause() == Refused ||
                             (hasConnected_ && error.cause() == InvalidClientId);
        if (!passing || !url_.failover) throw Error(error.cause(), failures);
      }
      current_ = (current_ + 1) % url_.endpoints.size();
    }
    if (rounds != BrokerUrl::unlimited && round >= rounds) throw Error(Error::Cause::Disconnected, failures);
  }
}

}  // namespace roost::client
