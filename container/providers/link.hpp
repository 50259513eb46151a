// One connection to an external broker, on a thread of its own, as the broker thread sees it. It connects with back-off
// for as long as that takes. Once it has lost the connection it is over, and its owner makes another.
#pragma once

#include "providers/connection.hpp"
#include "providers/switchboard.hpp"

namespace roost::providers {

class Link {
 public:
  enum class State { Connecting, Connected, Lost };

  /// `owner` names it in the log.
  Link(Switchboard& switchboard, std::shared_ptr<const Connector> connector, std::string owner,
       std::optional<Subscription> subscription);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  /// Does not wait: the thread finishes what was submitted, and then hangs up.
  ~Link();

  /// Takes what has come, and brings `state` and `trouble` up to date.
  Traffic collect();
  State state() const { return state_; }

  /// Why it is not connected; empty while the first attempt lasts.
  const std::string& trouble() const { return trouble_; }

  /// These two take effect at the next `flush`.
  void setPrefetch(std::uint32_t count) { prefetch_ = count; }
  void submit(Unit unit) { units_.push_back(std::move(unit)); }
  void flush();

 private:
  class Line;

  std::shared_ptr<Line> line_;
  State state_ = State::Connecting;
  std::string trouble_;
  std::vector<Unit> units_;
  std::uint32_t prefetch_ = 0;
  std::uint32_t flushedPrefetch_ = 0;
};

}  // namespace roost::providers
