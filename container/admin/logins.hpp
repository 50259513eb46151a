// Checks passwords, off the broker's thread, and slows guessing. Call it on the broker's thread.
#pragma once

#include "admin/background.hpp"
#include "admin/users.hpp"

namespace roost::admin {

/// The attempts of one host at one user go through a gate, one at a time, and a failure holds the gate for a while that
/// doubles with each further one. A password verified before needs no second hash, but still waits its turn, so that
/// an answer's speed tells a guesser nothing.
class Logins {
 public:
  enum class Verdict { Accepted, Refused, TooMany };
  using Callback = std::function<void(Verdict)>;

  Logins(platform::EventLoop& loop, const Users& users) : loop_(loop), users_(users), hasher_(loop) {}

  /// Calls back once, at once or later. When it is Accepted, the user exists.
  void check(const Peer& peer, const std::string& user, std::string password, Callback done);

 private:
  struct Attempt {
    std::string password;
    Callback done;
  };
  struct Gate {
    std::deque<Attempt> waiting;
    bool held = false;
    int failures = 0;
    platform::EventLoop::Handle timer;
  };
  /// A host and a user; all unknown users are one, with an empty name.
  using Gates = std::map<std::pair<std::string, std::string>, Gate>;

  std::string hashOf(const std::string& user) const;
  void advance(Gates::iterator gate);
  void verify(Gates::iterator gate);
  void punish(Gates::iterator gate);
  void answer(Gate& gate, Verdict verdict);

  platform::EventLoop& loop_;
  const Users& users_;
  Gates gates_;
  std::size_t waiting_ = 0;
  std::map<std::string, std::string> verified_;  // by user, the fingerprint of hash and password
  Background hasher_;
};

}  // namespace roost::admin
