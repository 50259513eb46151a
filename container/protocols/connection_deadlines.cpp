// A connection's one deadline, which stands for its heartbeats, retries and time limits.
#include "protocols/connection.hpp"

namespace roost::protocols {
namespace {

using namespace std::chrono_literals;

std::string spell(Duration duration) {
  return duration % 1s == 0s ? std::to_string(duration / 1s) + " s" : std::to_string(duration.count()) + " ms";
}

}  // namespace

void Connection::keepAlive(Duration writeEvery, Duration silenceLimit, Duration grace) {
  silenceCountsFrom_ = now() + grace;
  writeEvery_ = writeEvery;
  silenceLimit_ = silenceLimit;
  checkBy(now());
}

void Connection::checkBy(Instant time) {
  if (deadline_ && *deadline_ <= time) return;
  deadline_ = time;
  link_.wake();
}

std::optional<Instant> Connection::deadline() const {
  if (ending_) return std::nullopt;
  return hasWork_ ? now() : deadline_;
}

bool Connection::isDue(Instant time) {
  if (time <= now()) return true;
  deadline_ = std::min(time, deadline_.value_or(time));
  return false;
}

void Connection::onDeadline() {
  if (hasWork_) proceed();
  if (ending_ || !deadline_ || now() < *deadline_) return;
  if (now() - *deadline_ > 1s) lastInput_ = now();  // this process was held up, and input may be waiting
  deadline_.reset();
  if (const std::string reason = overdue(); !reason.empty()) return abort(reason);
  if (writeEvery_ > 0s && isDue(lastOutput_ + writeEvery_)) {
    if (outbox_.ready().empty()) notify(heartbeatFrame());
    isDue(now() + writeEvery_);
  }
  if (!held_.empty()) {
    onRoom();
    isDue(now() + heldRetryInterval);
  }
  const Duration idle = directory_.timeouts.transaction;
  for (auto& [key, transaction] : transactions_) {
    if (isDue(transaction.lastUse + idle)) transaction.abandon("it was left open and unused for " + spell(idle));
  }
  for (const auto& [key, consumer] : consumers_) consumer->onDeadline(now());
}

std::string Connection::overdue() {
  const Timeouts& timeouts = directory_.timeouts;
  if (!client_ && isDue(unconnectedSince_ + timeouts.handshake)) return "no login within " + spell(timeouts.handshake);
  if (oversized_ && !closing_ && isDue(oversized_->giveUpAt)) return oversized_->reason;
  if (untakenSince_ && isDue(*untakenSince_ + timeouts.unread)) {
    return "the client has read nothing for " + spell(timeouts.unread);
  }
  if (silenceLimit_ > 0s && isDue(std::max(wantsInput() ? lastInput_ : now(), silenceCountsFrom_) + silenceLimit_)) {
    return "the client has sent nothing, not even a keep-alive, for " + spell(silenceLimit_);
  }
  const bool needsRoom = stalled_ || (!held_.empty() && !takesFrames());
  if (needsRoom && !consumers_.empty() && isDue(lastProgress_ + maxStandstill)) {
    return "its sends have waited for room for " + spell(maxStandstill) +
           ", with its acknowledgements stuck behind them; send and consume on separate connections";
  }
  if (needsRoom && closing_ && isDue(lastProgress_ + timeouts.transaction)) {
    return "the client has gone, and there was no room for " + spell(timeouts.transaction);
  }
  return {};
}

}  // namespace roost::protocols
