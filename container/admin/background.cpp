#include "admin/background.hpp"

namespace roost::admin {
namespace {

Background::Task takeFirst(std::deque<Background::Task>& tasks) {
  Background::Task task = std::move(tasks.front());
  tasks.pop_front();
  return task;
}

}  // namespace

void Background::run(Task work, Task done) {
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  completions_.push_back(std::move(done));
  const std::lock_guard lock(mutex_);
  work_.push_back(std::move(work));
  changed_.notify_one();
}

void Background::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !work_.empty(); }) && !stop.stop_requested()) {
    const Task work = takeFirst(work_);
    lock.unlock();
    work();
    loop_.post([this] { takeFirst(completions_)(); });
    lock.lock();
  }
}

}  // namespace roost::admin
