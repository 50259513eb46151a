// The commands that await an answer from the broker. Guarded by the link's lock.
#pragma once

#include <roost/client/error.hpp>

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <utility>

namespace roost::client {

/// How a group of commands has fared.
struct Tally {
  std::uint64_t asked = 0;
  std::uint64_t confirmed = 0;
  std::uint64_t refused = 0;
  std::uint64_t firstRefused = 0;  // counting from 1
  std::optional<Error> failure;    // the first that has not been thrown

  std::uint64_t outstanding() const { return asked - confirmed - refused; }
  void throwFailure() {
    if (failure) throw Error(*std::exchange(failure, std::nullopt));
  }
};

/// What becomes of an unanswered command when the socket is lost.
enum class OnLoss : std::uint8_t {
  Resend,  // it stays unanswered until a new channel has carried it
  Settle,  // it counts as done: the loss, or the restoring after it, has the same effect
  Doubt    // it fails with Cause::InDoubt
};

class Answers {
 public:
  /// The id that the next command added must carry.
  std::int32_t nextId() const { return static_cast<std::int32_t>(firstId_ + awaited_.size()); }

  /// `frame` is kept for resending, and may be empty if that will not happen.
  void add(std::shared_ptr<Tally> tally, OnLoss onLoss, std::string_view frame);
  void settle(std::int32_t id, const Error* refusal);
  /// With no reconnection to come, only doubts are settled: the rest stay unanswered.
  void onLost(bool reconnects);

  void forEachUnanswered(auto resend) const {
    for (const Awaited& command : awaited_) {
      if (command.tally) resend(command.frame);
    }
  }

  std::size_t keptBytes() const { return keptBytes_; }

 private:
  struct Awaited {
    std::shared_ptr<Tally> tally;  // null once answered
    std::uint64_t number;
    OnLoss onLoss;
    std::string frame;
  };

  void settle(Awaited& command, const Error* refusal);
  void dropAnswered();

  std::deque<Awaited> awaited_;  // by id, with no gaps
  std::uint32_t firstId_ = 1;
  std::size_t keptBytes_ = 0;
};

}  // namespace roost::client
