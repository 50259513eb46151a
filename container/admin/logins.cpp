#include "admin/logins.hpp"

#include "admin/crypto.hpp"
#include "platform/log.hpp"

namespace roost::admin {
namespace {

constexpr std::size_t maxWaitingAtGate = 4096;
constexpr std::size_t maxWaitingAfterFailure = 16;
constexpr std::size_t maxWaiting = 16384;
constexpr auto firstDelay = std::chrono::milliseconds(250);
constexpr int maxDoublings = 4;
constexpr auto forgetAfter = std::chrono::minutes(1);

}  // namespace

void Logins::check(const Peer& peer, const std::string& user, std::string password, Callback done) {
  if (password.size() > maxPasswordBytes) return done(Verdict::Refused);
  if (waiting_ >= maxWaiting) return done(Verdict::TooMany);
  const auto gate = gates_.try_emplace({peer.host, users_.find(user) != nullptr ? user : ""}).first;
  const std::size_t room = gate->second.failures > 0 ? maxWaitingAfterFailure : maxWaitingAtGate;
  if (gate->second.waiting.size() >= room) return done(Verdict::TooMany);
  gate->second.waiting.push_back({std::move(password), std::move(done)});
  ++waiting_;
  advance(gate);
}

std::string Logins::hashOf(const std::string& user) const {
  const User* found = users_.find(user);
  return found != nullptr ? found->passwordHash : "";
}

void Logins::advance(Gates::iterator gate) {
  auto& [key, state] = *gate;
  if (std::exchange(state.held, true)) return;
  while (!state.waiting.empty()) {
    if (verified_[key.second] != fingerprint(hashOf(key.second) + '\n' + state.waiting.front().password)) {
      state.timer.reset();
      return verify(gate);
    }
    answer(state, Verdict::Accepted);
  }
  state.held = false;
  if (state.failures == 0) {
    gates_.erase(gate);
  } else if (!state.timer) {
    state.timer = loop_.after(forgetAfter, [this, gate] { gates_.erase(gate); });
  }
}

void Logins::verify(Gates::iterator gate) {
  const std::string hash = hashOf(gate->first.second);
  const std::string& password = gate->second.waiting.front().password;
  const auto matches = std::make_shared<bool>();
  hasher_.run([=] { *matches = verifyPassword(hash, password); },
              [=, this] {
                if (!*matches) return punish(gate);
                // If the user changed meanwhile, this matches nothing and the attempt is verified anew.
                verified_[gate->first.second] = fingerprint(hash + '\n' + password);
                gate->second.held = false;
                advance(gate);
              });
}

void Logins::punish(Gates::iterator gate) {
  auto& [key, state] = *gate;
  // An unknown name is not logged: it may be a password typed in the wrong place.
  log::write(
      log::Level::Warning, {.user = key.second},
      fmt::format("login from {} failed: {}", key.first, key.second.empty() ? "unknown user" : "wrong password"));
  const auto delay = firstDelay * (1 << std::min(state.failures++, maxDoublings));
  state.timer = loop_.after(delay, [this, gate] {
    Gate& held = gate->second;
    held.timer.reset();
    answer(held, Verdict::Refused);
    while (held.waiting.size() > maxWaitingAfterFailure) answer(held, Verdict::TooMany);
    held.held = false;
    advance(gate);
  });
}

void Logins::answer(Gate& gate, Verdict verdict) {
  const Callback done = std::move(gate.waiting.front().done);
  gate.waiting.pop_front();
  --waiting_;
  done(verdict);
}

}  // namespace roost::admin
