#include "providers/switchboard.hpp"

#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>

namespace roost::providers {

struct Switchboard::Shared {
  void ring() {
    const std::lock_guard lock(mutex);
    if (loop != nullptr) loop->post([] {});
  }

  std::mutex mutex;
  platform::EventLoop* loop = nullptr;
  std::atomic<int> threads = 0;
};

Switchboard::Switchboard(platform::EventLoop& loop) : loop_(loop), shared_(std::make_shared<Shared>()) {
  shared_->loop = &loop;
}

Switchboard::~Switchboard() {
  const std::lock_guard lock(shared_->mutex);
  shared_->loop = nullptr;
}

bool Switchboard::poll() {
  bool more = false;
  for (Member* member : members_) more |= member->poll();
  return more;
}

bool Switchboard::flush() {
  bool more = false;
  for (Member* member : members_) more |= member->flush();
  return more;
}

void Switchboard::launch(std::function<void(const Bell&)> body) {
  std::thread([shared = shared_, body = std::move(body)] {
    sigset_t signals;
    ::sigfillset(&signals);
    ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    body([&shared] { shared->ring(); });
    --shared->threads;
    shared->ring();
  }).detach();
  ++shared_->threads;
}

bool Switchboard::hasThreads() const { return shared_->threads > 0; }

}  // namespace roost::providers
