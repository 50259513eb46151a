// What a handler does with each result of its pool.
#include "config/units.hpp"
#include "host/effects.hpp"
#include "runtime/handler.hpp"
#include "wire/utf8.hpp"

#include <algorithm>

namespace roost::runtime {

using Kind = ipc::Result::Kind;

/// Returns false if the result must wait for room.
bool Handler::settle(const ipc::Result& result) {
  InFlight::Entry* const entry = pool_->inFlight().find(result.id);
  if (entry == nullptr) throw ipc::Corruption("a result answers no delivery");
  if (!entry->cancelled) {
    if (result.kind != Kind::Returned && !pool_->inFlight().leadsItsLane(*entry)) {
      throw ipc::Corruption("a result is out of order");
    }
    switch (result.kind) {
      case Kind::Commit:
        if (!commit(*entry, result)) return false;
        break;
      case Kind::Retry:
      case Kind::Failed: result.interrupted ? giveBack(*entry, true) : fail(*entry, result, false); break;
      case Kind::Reject:
        reject(*entry, result);
        noteSuccess();  // whatever the handler depends on has answered
        break;
      case Kind::Unavailable: result.interrupted ? giveBack(*entry, true) : suspend(*entry, result); break;
      case Kind::Expired: feed_->expire(entry->tag); break;
      case Kind::Returned: giveBack(*entry, false); break;
    }
  }
  pool_->forget(*entry, feed_.get());
  return true;
}

bool Handler::commit(InFlight::Entry& entry, const ipc::Result& result) {
  try {
    host::splitEffects(result.body, sends_, changes_);
  } catch (const FormatError& error) {
    throw ipc::Corruption(error.what());
  }
  const CommitResult outcome = feed_->commit(entry.tag, {sends_, pool_->groupOf(entry), changes_, result.receipt});
  if (outcome.status == CommitResult::Status::Taken) [[likely]] {
    whyFull_.clear();
    ++tally_.counts.committed;
    noteSuccess();
    return true;
  }

  if (outcome.status == CommitResult::Status::Full && gate_ == Gate::Shut) {
    // The worker is going, and the room may never come without the handlers of its successor.
    feed_->release(entry.tag, true);
    releaseFollowers(entry, true);
    return true;
  }
  if (outcome.status == CommitResult::Status::Busy || outcome.status == CommitResult::Status::Full) {
    if (whyFull_.empty() && !outcome.reason.empty() && failures_.admit()) {
      log::write(log::Level::Warning, {.library = library_, .handler = settings_.name},
                 "a commit waits for room: " + outcome.reason);
    }
    whyFull_ = outcome.status == CommitResult::Status::Full ? outcome.reason : std::string();
    waitingForRoom_ = true;
    return false;
  }

  // The worker takes the call for committed, so it may have run later ones of the lane on its state.
  whyFull_.clear();
  const std::string reason = "the commit was refused: " + outcome.reason;
  if (outcome.status == CommitResult::Status::Refused) {
    reject(entry, {.body = reason});
    releaseFollowers(entry, true);
  } else {
    fail(entry, {.body = reason}, true);
  }
  if (entry.lane != 0) pool_->recall();
  return true;
}

void Handler::noteSuccess() {
  if (!suspension_.noteSuccess()) return;
  probeWait_.reset();
  log::write(log::Level::Info, {.library = library_, .handler = settings_.name}, "is available again");
}

void Handler::fail(InFlight::Entry& entry, const ipc::Result& result, bool followersRan) {
  if (!result.messageId.empty() && suspension_.blamesOutage(result.messageId)) {
    const std::string reason =
        fmt::format("{} messages in a row failed, the latest with: {}", settings_.suspendAfter, result.body);
    return suspend(entry, {.body = reason, .messageId = result.messageId, .traceparent = result.traceparent});
  }
  const Feed::Failure failure = feed_->fail(entry.tag, wire::repairUtf8(result.body), result.delay);
  releaseFollowers(entry, followersRan);
  ++tally_.counts.failed;
  if (failure.retryIn) {
    ++tally_.counts.retried;
    report(
        log::Level::Warning, result,
        fmt::format("attempt {} failed, retrying in {}", failure.attempts, config::formatDuration(*failure.retryIn)));
  } else {
    ++tally_.counts.deadLettered;
    report(log::Level::Error, result, fmt::format("attempt {} failed, dead-lettered", failure.attempts));
  }
}

void Handler::onCommitFailed(std::string_view messageId, std::string_view reason, std::optional<Duration> retryIn) {
  ++tally_.counts.failed;
  ++(retryIn ? tally_.counts.retried : tally_.counts.deadLettered);
  report(retryIn ? log::Level::Warning : log::Level::Error, {.body = reason, .messageId = messageId},
         retryIn ? "retrying in " + config::formatDuration(*retryIn) : "dead-lettered");
}

void Handler::reject(const InFlight::Entry& entry, const ipc::Result& result) {
  feed_->reject(entry.tag, wire::repairUtf8(result.body));
  ++tally_.counts.failed;
  ++tally_.counts.deadLettered;
  report(log::Level::Warning, result, "rejected, dead-lettered");
}

void Handler::suspend(InFlight::Entry& entry, const ipc::Result& result) {
  giveBack(entry, true);
  if (!suspension_.isActive()) pool_->recall();
  const std::optional<Duration> backOff = suspension_.suspend(wire::repairUtf8(result.body));
  if (!backOff) return;
  constexpr Duration longestWait = std::chrono::days(1);
  const Duration wait = std::clamp(result.delay.value_or(*backOff), Duration(1), longestWait);
  report(log::Level::Warning, result, "suspended, probing in " + config::formatDuration(wait));
  probeWait_ = loop_.after(wait, [this] { probeNow(); });
}

void Handler::giveBack(InFlight::Entry& entry, bool seen) {
  feed_->release(entry.tag, seen);
  releaseFollowers(entry, false);
}

void Handler::releaseFollowers(InFlight::Entry& entry, bool seen) {
  const std::vector<InFlight::Entry> followers = pool_->cutBehind(entry);
  for (const InFlight::Entry& follower : followers) feed_->release(follower.tag, seen);
  if (!followers.empty()) pacer_.noteCut();
}

void Handler::charge(ipc::DeliveryId id, Fate fate, std::string_view reason, std::string_view messageId) {
  InFlight::Entry* const entry = pool_->inFlight().find(id);
  if (entry == nullptr || entry->cancelled) return;
  ++(fate == Fate::TimedOut ? tally_.counts.timeouts : tally_.counts.crashes);
  fail(*entry, {.body = reason, .messageId = messageId}, false);
  pool_->forget(*entry, feed_.get());
}

void Handler::report(log::Level level, const ipc::Result& result, std::string_view consequence) {
  const std::string reason = wire::repairUtf8(result.body);
  tally_.noteError(result.messageId, reason);
  if (!failures_.admit()) return;
  log::write(level,
             {.library = library_,
              .handler = settings_.name,
              .messageId = result.messageId,
              .traceparent = result.traceparent},
             fmt::format("{}: {}", consequence, reason));
}

}  // namespace roost::runtime
