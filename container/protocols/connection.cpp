#include "protocols/connection.hpp"

#include "posix/huge_pages.hpp"

namespace roost::protocols {
namespace {

using namespace std::chrono_literals;
using Seen = RemoteConsumer::Seen;

constexpr std::size_t congestedBytes = 256 << 10;       // of output; deliveries pause
constexpr std::size_t maxReplyBytes = 4 << 20;          // of replies not yet taken; input pauses
constexpr std::size_t maxNoticeBytes = 64 << 20;        // of replies and notices; the connection ends
constexpr std::size_t maxHeldProducerBytes = 16 << 20;  // of held sends, where no acknowledgement can be behind them
constexpr Duration maxDroppingTime = 2s;

}  // namespace

Connection::Connection(Directory& directory, Link& link, std::string name)
    : directory_(directory), link_(link), name_(std::move(name)), held_(directory), outbox_(directory.broker) {
  unconnectedSince_ = lastInput_ = lastOutput_ = lastProgress_ = now();
  deadline_ = now() + directory.timeouts.handshake;
}

Connection::~Connection() {
  releaseWork(Seen::Counted);
  client_.reset();
}

// ---- Input

void Connection::receive(std::string_view bytes) {
  lastInput_ = now();
  if (!closing_) proceed(bytes);
}

void Connection::endOfInput() {
  inputEnded_ = true;
  keepAlive({}, {});
  proceed();
}

void Connection::proceed(std::string_view fresh) {
  if (ending_ || std::exchange(proceeding_, true)) return;
  const bool wantedInput = wantsInput();
  hasWork_ = false;
  for (const auto& chore : std::exchange(chores_, {})) chore();
  if (std::exchange(hasRoom_, false)) {
    stalled_ = false;
    retryHeld();
  }
  const bool buffered = !input_.empty();
  if (buffered) posix::prepareToGrow(input_, fresh.size());
  std::string_view input = buffered ? std::string_view(input_.append(fresh)) : fresh;
  handleFrames(input);
  if (input.empty() || closing_) {
    recycle(input_);
  } else if (buffered) {
    input_.erase(0, input_.size() - input.size());
  } else {
    input_ = input;
  }
  recycle(envelope_);
  proceeding_ = false;
  if (wantsInput() == wantedInput) return;
  lastInput_ = now();  // the client is not silent while nobody listens
  checkBy(now() + maxStandstill);
  link_.wake();
}

void Connection::handleFrames(std::string_view& input) {
  const std::size_t size = input.size();
  while (true) {
    while (barrier_ && isSettled()) std::exchange(barrier_, {})();
    if (!takesFrames()) break;
    try {
      if (handleFrame(input)) continue;
      if (!inputEnded_) break;
      const bool clean = input.empty() && !oversized_;
      end({clean ? "the client closed the connection" : "the connection ended inside a frame", clean});
    } catch (const FormatError& error) {
      fail(error.what());
    }
  }
  if (input.size() != size) lastProgress_ = now();
}

/// Returns false if it needs more input.
bool Connection::handleFrame(std::string_view& input) {
  const auto isDropping = [this] { return oversized_ && oversized_->bytesLeft > 0; };
  const std::size_t size = input.empty() || isDropping() ? 0 : measure(input);
  if (isDropping()) {
    oversized_->bytesLeft -= detail::take(input, std::min(oversized_->bytesLeft, input.size())).size();
    if (oversized_->bytesLeft == 0) fail(oversized_->reason);
    return closing_;
  }
  if (size == 0) return false;
  stalled_ = handle(input.substr(0, size)) == Outcome::Retry;
  if (!stalled_) input.remove_prefix(size);
  return true;
}

void Connection::failAfterFrame(std::size_t size, std::string reason) {
  oversized_ = {size, std::move(reason), now() + maxDroppingTime};
  checkBy(oversized_->giveUpAt);
}

bool Connection::takesFrames() const { return !closing_ && !stalled_ && !login_ && !barrier_ && !isOverloaded(); }

bool Connection::isOverloaded() const {
  if (outbox_.backlogBytes() > maxReplyBytes) return true;
  if (held_.empty()) return false;
  // The acknowledgements that would make room may be behind the sends, so a consumer's connection is read further.
  const broker::Limits& limits = directory_.broker.limits();
  return held_.bytes() > (consumers_.empty() ? maxHeldProducerBytes : limits.transactionBytes) ||
         directory_.heldBytes > limits.openTransactionBytes;
}

void Connection::later(std::function<void()> chore) {
  chores_.push_back(std::move(chore));
  schedule();
}

void Connection::schedule() {
  if (!std::exchange(hasWork_, true)) link_.wake();
}

// ---- Output

std::string& Connection::output() {
  if (!untakenSince_) {
    untakenSince_ = now();
    checkBy(now() + directory_.timeouts.unread);
    link_.wake();
  }
  return outbox_.ready();
}

void Connection::announceOutput() {
  if (!outbox_.ready().empty()) output();
}

bool Connection::isCongested() const { return outbox_.ready().size() >= congestedBytes; }

void Connection::reply(std::string_view bytes) {
  outbox_.reply(bytes);
  announceOutput();
  awaitDurable();
}

void Connection::notify(std::string_view bytes) {
  if (outbox_.backlogBytes() > maxNoticeBytes) return;
  outbox_.notify(bytes);
  announceOutput();
  if (outbox_.backlogBytes() > maxNoticeBytes) later([this] { abort("the client does not read its notices"); });
}

void Connection::takeOutput(std::string& buffer) {
  if (hasWork_) proceed();
  const bool wasOverloaded = isOverloaded();
  onOutputTaken();
  outbox_.take(buffer);
  untakenSince_.reset();
  if (!buffer.empty()) lastOutput_ = now();
  for (const auto& paused : paused_) {
    if (const auto consumer = paused.lock()) consumer->resume();
  }
  paused_.clear();
  if (wasOverloaded && !isOverloaded()) {
    lastInput_ = now();
    schedule();
  }
}

void Connection::awaitDurable() {
  if (awaitingDurable_ || !client_) return;
  if (const std::optional<broker::Ticket> ticket = outbox_.awaited()) {
    awaitingDurable_ = true;
    client_->awaitDurable(*ticket);
  }
}

void Connection::onDurable() {
  awaitingDurable_ = false;
  outbox_.release();
  announceOutput();
  awaitDurable();
  if (barrier_) schedule();
}

void Connection::afterReplies(std::function<void()> next) { barrier_ = std::move(next); }

bool Connection::isSettled() {
  awaitDurable();
  return !outbox_.awaited() && (!disconnecting_ || held_.empty());
}

// ---- Ending

void Connection::releaseWork(Seen seen) {
  transactions_.clear();
  for (const auto& [key, consumer] : consumers_) consumer->close(seen);
  consumers_.clear();
}

void Connection::disconnect(std::function<void()> next) {
  releaseWork(Seen::Counted);
  disconnecting_ = true;
  afterReplies([this, next = std::move(next)] {
    client_.reset();
    disconnecting_ = awaitingDurable_ = false;
    unconnectedSince_ = now();
    checkBy(now() + directory_.timeouts.handshake);
    next();
  });
}

void Connection::end(Ending ending) {
  if (std::exchange(closing_, true)) return;
  login_.reset();
  disconnect([this, ending = std::move(ending)] {
    ending_ = ending;
    link_.wake();
  });
  checkBy(now() + maxStandstill);
}

void Connection::fail(std::string_view reason) {
  if (closing_) return;
  reply(errorFrame(reason));
  end({std::string(reason)});
}

void Connection::close(std::string_view reason) { abort(reason, false); }

void Connection::abort(std::string_view reason, bool clientsFault) {
  if (ending_) return;
  ending_ = {std::string(reason), !clientsFault && held_.empty()};
  if (!held_.empty()) ending_->reason += "; " + std::to_string(held_.count()) + " unconfirmed sends were not stored";
  closing_ = true;
  login_.reset();
  barrier_ = nullptr;
  held_.clear();
  releaseWork(clientsFault ? Seen::Counted : Seen::Yes);
  client_.reset();
  outbox_.release();
  outbox_.notify(ending_->orderly ? farewellFrame(reason) : errorFrame(ending_->reason));
  link_.wake();
}

}  // namespace roost::protocols
