#include "journal/writer.hpp"

#include <pthread.h>

#include <csignal>

namespace roost::journal {
namespace {

constexpr std::chrono::milliseconds quietTime{100};
constexpr std::chrono::microseconds quickSync{250};

}  // namespace

Writer::Writer(Files files, std::function<void()> wake)
    : files_(std::move(files)), wake_(std::move(wake)), neededEnd_(files_.synced()), published_(progress()) {}

void Writer::startThread() {
  thread_ = std::thread([this] {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
    ::pthread_setname_np(::pthread_self(), "journal");
    try {
      run();
    } catch (...) {
      std::unique_lock lock(mutex_);
      failure_ = std::current_exception();
      news_ = true;
      lock.unlock();
      wake_();
    }
  });
}

void Writer::submit(const SealedBatch& batch) {
  const std::lock_guard lock(mutex_);
  submitted_.push_back(batch);
  neededEnd_ = batch.end();
  unsignalled_ = true;
}

void Writer::provide(const Provision& provision) {
  const std::lock_guard lock(mutex_);
  const bool wantsMore = provision.wantedEnd > std::max(published_.extent.end, provision_.wantedEnd);
  if (wantsMore || provision.limitBytes != provision_.limitBytes) due_ = unsignalled_ = true;
  provision_ = provision;
}

void Writer::discard(Position start, Position after) {
  const std::lock_guard lock(mutex_);
  discards_.push_back({start, after});
  due_ = unsignalled_ = true;
}

void Writer::signal() {
  if (std::exchange(unsignalled_, false)) roused_.notify_one();
}

// The thread stays in its wait for as long as the lock is held, which makes the files this thread's.
bool Writer::writeIfQuick() {
  if (!unsignalled_) return false;
  const std::lock_guard lock(mutex_);
  const bool onlyOneBatch = tidyAt_ && !due_ && discards_.empty() && taken_.empty() && submitted_.size() == 1;
  if (!onlyOneBatch || usualSync_ > quickSync || !files_.isSmallAppend(neededEnd_)) return false;
  taken_.swap(submitted_);
  unsignalled_ = false;
  news_ = true;
  try {
    writeBatches();
    published_ = progress();
    tidyAt_ = platform::steadyTime() + quietTime;
  } catch (...) {
    failure_ = std::current_exception();
    stopping_ = true;
  }
  return true;
}

Progress Writer::takeNews() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  news_ = false;
  return published_;
}

void Writer::run() {
  const auto roused = [this] { return due_ || !submitted_.empty() || stopping_; };
  bool tidied = true;
  for (std::unique_lock lock(mutex_); !stopping_; lock.lock()) {
    if (tidied && !starved_) roused_.wait(lock, roused);
    tidyAt_ = platform::steadyTime() + quietTime;
    while (!roused() && platform::steadyTime() < *tidyAt_) roused_.wait_until(lock, platform::Instant(*tidyAt_));
    const bool quiet = !roused();
    tidyAt_.reset();
    if (failure_) return;
    lock.unlock();
    if (quiet) tidy();
    if (work()) {
      const std::lock_guard again(mutex_);
      due_ = true;
    }
    tidied = quiet;
  }
}

bool Writer::work() {
  std::unique_lock lock(mutex_);
  due_ = false;
  taken_.insert(taken_.end(), submitted_.begin(), submitted_.end());
  submitted_.clear();
  lock.unlock();
  if (writeBatches()) publish();

  lock.lock();
  Position start = files_.head().start;
  for (; !discards_.empty() && discards_.front().after <= files_.synced(); discards_.pop_front()) {
    start = discards_.front().start;
  }
  const Provision provision = provision_;
  const Position neededEnd = neededEnd_;
  lock.unlock();

  const Extent& extent = files_.extent();
  const auto lacksSpace = [&] {
    const bool belowLimit = extent.end - extent.start + provision.segmentBytes / 4 <= provision.limitBytes;
    return extent.end < neededEnd || (extent.end < provision.wantedEnd && belowLimit);
  };
  if (start != files_.head().start || retiring_ || lacksSpace()) {
    retiring_ = files_.arrange(start, provision, neededEnd);
    publish();
  }
  starved_ = lacksSpace();
  return retiring_ || (!taken_.empty() && taken_.front().end() <= extent.end);
}

// Batches that have no space yet stay behind: waiting loses nothing, as none of them has been confirmed.
bool Writer::writeBatches() {
  const auto unplaced = std::ranges::upper_bound(taken_, files_.extent().end, {}, &SealedBatch::end);
  if (unplaced == taken_.begin()) return false;
  const platform::Instant began = platform::steadyTime();
  files_.append({taken_.begin(), unplaced});
  const std::chrono::nanoseconds took = platform::steadyTime() - began;
  usualSync_ = (7 * usualSync_ + took) / 8;
  syncLatency_.add(took);
  ++syncs_;
  taken_.erase(taken_.begin(), unplaced);
  return true;
}

void Writer::tidy() {
  std::unique_lock lock(mutex_);
  const Provision provision = provision_;
  const Position neededEnd = neededEnd_;
  lock.unlock();
  files_.tidy(provision, neededEnd);
  publish();
}

Progress Writer::progress() const {
  return {files_.head().start, files_.synced(), files_.extent(), syncs_, syncLatency_};
}

void Writer::publish() {
  std::unique_lock lock(mutex_);
  published_ = progress();
  const bool known = news_.exchange(true);
  lock.unlock();
  if (!known) wake_();
}

void Writer::close() {
  stop();
  if (failure_) std::rethrow_exception(failure_);
  while (work()) {
  }
  files_.close();
}

void Writer::stop() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  roused_.notify_one();
  thread_.join();
}

}  // namespace roost::journal
