// The link's own thread.
#include "client/link.hpp"

#include <csignal>

namespace roost::client {
namespace {

constexpr auto linger = std::chrono::milliseconds(1);
constexpr auto doze = std::chrono::milliseconds(500);

}  // namespace

std::shared_ptr<Link> Link::open(std::string_view url, const ConnectionOptions& options) {
  auto link = std::make_shared<Link>(url, options);
  const Lock lock = link->lock();
  link->keeper_ = std::thread([link] { link->keep(); });
  return link;
}

void Link::shutDown() {
  Lock lock(mutex_);
  post(openwire::ShutdownInfo{});
  keeperMustEnd_ = true;
  std::shared_ptr<ErrorListener> listener = std::move(errorListener_);
  write();
  end(Error(Error::Cause::Closed, "the connection is closed"));
  dialer_.cancel();
  keeperAlarm_.notify_one();
  std::thread keeper = std::move(keeper_);
  lock.unlock();
  finish(std::move(keeper));
}

void Link::keep() {
  sigset_t signals;  // they are the program's business
  ::sigfillset(&signals);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  Lock lock(mutex_);
  while (!keeperMustEnd_) {
    if (!reports_.empty()) {
      tellListener(lock);
    } else if (!channel_ && !ended_) {
      reconnect(lock);
    } else {
      keeperDozes_ = !std::exchange(busy_, false) && (!channel_ || channel_->unwritten() == 0 || polling_);
      if (keeperDozes_) keeperAlarm_.wait_for(lock, doze);
      // What woke it is the start of a batch, or is about to be written by the thread that queued it.
      if (!keeperDozes_ && !keeperMustEnd_) keeperAlarm_.wait_for(lock, linger);
      keeperDozes_ = false;
      tend();
    }
  }
}

void Link::tend() {
  write();
  if (!channel_) return;
  const Instant now = Clock::now();
  // A broker that cannot write its answers may stop reading.
  if (channel_->unwritten() > 0 || now - lastListened_ >= doze) readAside();

  if (!channel_ || channel_->terms().maxInactivity == Duration::zero()) return;
  const Duration patience = channel_->terms().maxInactivity;
  if (now - lastHeard_ > patience) {
    read();  // this process may be the one that stood still
    wakeAll();
    if (channel_ && now - lastHeard_ > patience) lose("it was silent for " + std::to_string(patience.count()) + " ms");
  } else if (now - lastWritten_ > patience / 4) {
    post(openwire::KeepAliveInfo{});
  }
}

void Link::reconnect(Lock& lock) {
  std::shared_ptr<Channel> channel;
  lock.unlock();
  try {
    channel = dialer_.dial();
  } catch (const Error& error) {
    lock.lock();
    return end(error);
  }
  lock.lock();
  if (ended_) return;

  std::string unanswered;
  answers_.forEachUnanswered([&](std::string_view frame) { unanswered.append(frame); });
  channel_ = std::move(channel);
  lastHeard_ = Clock::now();
  for (const auto& [id, resource] : resources_) resource->announce();
  channel_->queueFrame(unanswered);
  write();
  wakeAll();
}

void Link::tellListener(Lock& lock) {
  const Error error = reports_.front();
  reports_.pop_front();
  std::shared_ptr<ErrorListener> listener = errorListener_;
  lock.unlock();
  try {
    if (listener) (*listener)(error);
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is nobody left to tell
  }
  listener.reset();
  lock.lock();
}

}  // namespace roost::client
