// A connection's way to its broker, across reconnections, shared by every thread that uses the connection.
//
// There is no reading thread: whichever thread waits for something reads the socket, for the others too, so a reply
// reaches its caller with no hand-off. The link's own thread, the keeper, does only what is left when nobody waits:
// it writes lingering output, exchanges keep-alives and reconnects.
//
// One lock guards the link and all state built on it. Every function but `lock` and `shutDown` needs it held.
#pragma once

#include "client/answers.hpp"
#include "client/dialer.hpp"

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

namespace roost::client {

using Lock = std::unique_lock<std::mutex>;

/// Something that exists at the broker for as long as the socket does.
class Resource {
 public:
  virtual ~Resource() = default;

  /// Queues the commands that make it: once at first, and again on each new channel.
  virtual void announce() = 0;
  virtual void onLost() {}
  /// The moment to queue what was held back for batching; see Link::callBeforeWriting.
  virtual void beforeWriting() {}
  virtual void onDispatch(const openwire::MessageDispatch& /*dispatch*/) {}
  virtual void onClosedByBroker() {}
};

class Link {
 public:
  using ErrorListener = std::function<void(const Error&)>;

  /// Connects. The keeper holds the link until `shutDown`.
  static std::shared_ptr<Link> open(std::string_view url, const ConnectionOptions& options);
  Link(std::string_view url, const ConnectionOptions& options) : dialer_(url, options), channel_(dialer_.dial()) {}

  Lock lock() { return Lock(mutex_); }
  void shutDown();

  const Dialer& dialer() const { return dialer_; }
  const ConnectionOptions& options() const { return dialer_.options(); }
  std::string_view connectionId() const { return dialer_.connectionId(); }
  /// For sessions, producers, consumers, transactions and temporary destinations alike.
  std::int64_t newId() { return ++lastId_; }

  bool isConnected() const { return channel_ != nullptr; }
  /// From now on a lost socket ends the link.
  void stopReconnecting();
  bool hasEnded() const { return ended_.has_value(); }
  void throwIfEnded() const;

  // ---- Resources. They are announced again in the order of their ids.

  /// Announces it and waits until `announced` is answered. If that throws, it is not attached.
  void attach(Lock& lock, std::int64_t id, Resource& resource, Tally& announced);
  void detach(std::int64_t id) { resources_.erase(id); }
  void callBeforeWriting(std::int64_t id);

  // ---- Writing. Commands gather until a thread waits, a batch is full or a millisecond has passed.

  /// Sends a command that gets no answer. With no channel it is dropped.
  void post(const auto& command) {
    if (!channel_) return;
    channel_->queue(command);
    alertKeeper();
  }

  /// Sends a command and counts its answer in `tally`. Needs a channel.
  void ask(auto&& command, const std::shared_ptr<Tally>& tally, OnLoss onLoss) {
    command.header = {answers_.nextId(), true};
    const std::string_view frame = channel_->queue(command);
    answers_.add(tally, onLoss, onLoss == OnLoss::Resend && reconnects_ ? frame : std::string_view());
    alertKeeper();
  }

  /// Sends a command, waits for its answer and throws its refusal.
  void call(Lock& lock, auto&& command, OnLoss onLoss) {
    awaitChannel(lock);
    const auto tally = std::make_shared<Tally>();
    ask(command, tally, onLoss);
    awaitAnswers(lock, *tally);
  }

  /// The same for a command that removes something, which a lost socket has done already. Waits for a limited time.
  void callToRemove(Lock& lock, auto&& command) {
    if (!channel_) return;
    const auto tally = std::make_shared<Tally>();
    ask(command, tally, OnLoss::Settle);
    awaitAnswers(lock, *tally, after(options().timeout));
  }

  /// Writes what the socket takes without waiting.
  void write();

  /// Called after each message: writes if the batch is full or the socket has been quiet, and holds back a sender that
  /// is too far ahead.
  void pace(Lock& lock, const Tally& tally);

  // ---- Waiting. The lock is released meanwhile.

  /// Returns false at the deadline. Throws if the link ends first.
  bool waitUntil(Lock& lock, Instant deadline, auto isDone) {
    for (bool late = false; !isDone(); late = deadline != never && Clock::now() >= deadline) {
      throwIfEnded();
      if (late) return false;
      step(lock, deadline);
    }
    return true;
  }

  /// For conditions that only other threads change. Does not throw.
  void waitForThreads(Lock& lock, auto isDone) { changed_.wait(lock, isDone); }

  void awaitChannel(Lock& lock) {
    waitUntil(lock, never, [this] { return isConnected(); });
  }
  void awaitAnswers(Lock& lock, Tally& tally, Instant deadline = never);

  /// Makes every waiting thread look at its condition again.
  void wakeAll();

  // ---- Errors that belong to no call

  void setErrorListener(std::shared_ptr<ErrorListener>& swapped) { errorListener_.swap(swapped); }
  void report(const Error& error);
  /// A command without an answer was refused, and there is no listener to tell.
  Tally& unanswered() { return unanswered_; }

 private:
  void step(Lock& lock, Instant deadline);
  void read();
  void readAside();
  void handle(const openwire::Command& command);
  void lose(const std::string& reason);
  void end(const Error& error);
  void alertKeeper() {
    busy_ = true;
    if (std::exchange(keeperDozes_, false)) keeperAlarm_.notify_one();
  }

  // In keeper.cpp
  void keep();
  void tend();
  void reconnect(Lock& lock);
  void tellListener(Lock& lock);

  std::mutex mutex_;
  Dialer dialer_;
  std::shared_ptr<Channel> channel_;  // null while reconnecting and once ended
  bool reconnects_ = dialer_.reconnects();
  std::optional<Error> ended_;
  std::int64_t lastId_ = 0;

  std::map<std::int64_t, Resource*> resources_;
  std::vector<std::int64_t> holdingBack_;
  Answers answers_;

  Waiter poller_;
  bool polling_ = false;
  bool pollingForRoom_ = false;
  std::condition_variable changed_;

  Instant lastWritten_ = Clock::now();
  Instant lastHeard_ = lastWritten_;
  Instant lastListened_ = lastWritten_;

  Tally unanswered_;
  std::string lastComplaint_;  // the broker's last word, if it was an error
  std::deque<Error> reports_;
  std::shared_ptr<ErrorListener> errorListener_;

  bool busy_ = false;  // something was queued since the keeper last looked
  bool keeperDozes_ = false;
  bool keeperMustEnd_ = false;
  std::condition_variable keeperAlarm_;
  std::thread keeper_;
};

/// Joins `thread`, unless it is the caller.
inline void finish(std::thread thread) {
  if (thread.joinable()) thread.get_id() == std::this_thread::get_id() ? thread.detach() : thread.join();
}

}  // namespace roost::client
