// Random tokens that stand for a login for a while: the console's sessions and its one-time links. Broker thread only.
#pragma once

#include "admin/crypto.hpp"
#include "platform/clock.hpp"

#include <algorithm>
#include <vector>

namespace roost::admin {

class Tokens {
 public:
  explicit Tokens(Duration lifetime) : lifetime_(lifetime) {}

  /// An empty `user` stands for an operator who came through the Unix socket. A user's oldest token may make way.
  std::string issue(const std::string& user) {
    std::erase_if(entries_, [now = platform::steadyTime()](const Entry& entry) { return entry.expires <= now; });
    if (std::ranges::count(entries_, user, &Entry::user) >= maxPerUser) {
      entries_.erase(std::ranges::find(entries_, user, &Entry::user));
    }
    std::string token = randomToken();
    entries_.push_back({fingerprint(token), user, platform::steadyTime() + lifetime_});
    return token;
  }

  std::optional<std::string> userOf(std::string_view token) const {
    const auto found = std::ranges::find(entries_, fingerprint(token), &Entry::fingerprint);
    if (found == entries_.end() || found->expires <= platform::steadyTime()) return std::nullopt;
    return found->user;
  }

  void revoke(std::string_view token) {
    std::erase_if(entries_, [digest = fingerprint(token)](const Entry& entry) { return entry.fingerprint == digest; });
  }

  void revokeUser(std::string_view user) {
    std::erase_if(entries_, [&](const Entry& entry) { return entry.user == user; });
  }

 private:
  static constexpr std::ptrdiff_t maxPerUser = 64;

  struct Entry {
    std::string fingerprint;
    std::string user;
    platform::Instant expires;
  };

  Duration lifetime_;
  std::vector<Entry> entries_;
};

}  // namespace roost::admin
