// The thread that writes and syncs whatever has gathered, and what passes between it and the broker's thread.
#pragma once

#include "journal/files.hpp"
#include "journal/latency.hpp"
#include "platform/clock.hpp"

#include <atomic>
#include <condition_variable>
#include <functional>
#include <thread>

namespace roost::journal {

struct Progress {
  Position start = 0;
  Position synced = 0;
  Extent extent;
  std::uint64_t syncs = 0;
  LatencyHistogram syncLatency;
};

class Writer {
 public:
  /// `wake` is called from the writer's thread when there is news.
  Writer(Files files, std::function<void()> wake);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { stop(); }

  /// Without the thread, the owner calls work() and tidy() itself.
  void startThread();

  /// The batch's memory is the writer's until it is synced.
  void submit(const SealedBatch& batch);
  void provide(const Provision& provision);

  /// Moves the journal's start once all before `after` is synced.
  void discard(Position start, Position after);

  /// Rouses the thread if the calls above have left it something to do.
  void signal();

  /// Writes and syncs a lone small batch on the caller's thread, if syncs have been taking little longer than waking
  /// the writer and being woken by it would. Returns whether it did, which leaves news.
  bool writeIfQuick();

  bool hasNews() const { return news_.load(std::memory_order_acquire); }

  /// Throws what made the writer fail. After a failure it writes nothing more.
  Progress takeNews();

  /// Does one round of what is waiting, and returns true if another is due.
  bool work();

  /// For when nothing has happened for a while.
  void tidy();

  /// Finishes what is waiting and marks the journal as closed.
  void close();

 private:
  struct Discard {
    Position start;
    Position after;
  };

  void run();
  void stop();
  bool writeBatches();
  Progress progress() const;
  void publish();

  Files files_;
  std::function<void()> wake_;
  std::vector<SealedBatch> taken_;
  std::uint64_t syncs_ = 0;
  LatencyHistogram syncLatency_;
  std::chrono::nanoseconds usualSync_ = std::chrono::milliseconds(1);  // a moving average
  bool retiring_ = false;
  bool starved_ = false;      // wants space that the file system does not have
  bool unsignalled_ = false;  // the only member that is the broker thread's own

  std::mutex mutex_;
  std::condition_variable roused_;
  std::vector<SealedBatch> submitted_;
  std::deque<Discard> discards_;
  Provision provision_;
  Position neededEnd_ = 0;
  Progress published_;
  std::exception_ptr failure_;
  bool due_ = false;
  std::optional<platform::Instant> tidyAt_;  // set while the thread, having worked lately, waits for more
  bool stopping_ = false;
  std::atomic<bool> news_ = true;

  std::thread thread_;
};

}  // namespace roost::journal
