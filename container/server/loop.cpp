#include "server/loop.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

#include <vector>

namespace roost::server {
namespace {

namespace asio = boost::asio;
using Callback = platform::EventLoop::Callback;
using Executor = asio::io_context::executor_type;

/// Shared with Asio and the ready list, so that its registration may be destroyed at any time.
struct Waiter {
  Callback callback;
  bool waiting = false;
  bool cancelled = false;
};
using ReadyList = std::vector<std::shared_ptr<Waiter>>;

/// A registration's hold on its waiter.
class Wait {
 public:
  Wait(ReadyList& ready, Callback callback)
      : ready_(ready), waiter_(std::make_shared<Waiter>(Waiter{std::move(callback)})) {}
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;
  ~Wait() { waiter_->cancelled = true; }

  bool waiting() const { return waiter_->waiting; }

  /// The completion handler for one asynchronous wait.
  auto begin() {
    waiter_->waiting = true;
    return [&ready = ready_, waiter = waiter_](const boost::system::error_code&, int /*signal*/ = 0) mutable {
      ready.push_back(std::move(waiter));
    };
  }

 private:
  ReadyList& ready_;
  std::shared_ptr<Waiter> waiter_;
};

class BorrowedDescriptor : public asio::posix::basic_descriptor<Executor> {
 public:
  BorrowedDescriptor(const Executor& executor, int number) : basic_descriptor(executor, number) {}
  ~BorrowedDescriptor() { release(); }
};

class DescriptorWatch final : public Loop::Watch {
 public:
  DescriptorWatch(const Executor& executor, ReadyList& ready, int number, Callback readable, Callback writable)
      : descriptor_(executor, number), readable_(ready, std::move(readable)), writable_(ready, std::move(writable)) {}

  void awaitReadable() override { await(BorrowedDescriptor::wait_read, readable_); }
  void awaitWritable() override { await(BorrowedDescriptor::wait_write, writable_); }

 private:
  void await(BorrowedDescriptor::wait_type type, Wait& wait) {
    if (!wait.waiting()) descriptor_.async_wait(type, wait.begin());
  }

  BorrowedDescriptor descriptor_;
  Wait readable_;
  Wait writable_;
};

/// Waits again after each callback, unless that destroyed it.
class ReadableWatch final : public Loop::Registration {
 public:
  ReadableWatch(Loop& loop, int descriptor, Callback callback)
      : watch_(loop.watch(descriptor, [this, callback = std::move(callback)] {
          const std::weak_ptr<Loop::Watch> watch = watch_;
          callback();
          if (const auto alive = watch.lock()) alive->awaitReadable();
        })) {
    watch_->awaitReadable();
  }

 private:
  std::shared_ptr<Loop::Watch> watch_;
};

class Timer final : public Loop::Registration {
 public:
  Timer(const Executor& executor, ReadyList& ready, std::chrono::nanoseconds delay, Callback callback)
      : timer_(executor, delay), wait_(ready, std::move(callback)) {
    timer_.async_wait(wait_.begin());
  }

 private:
  asio::steady_timer::rebind_executor<Executor>::other timer_;
  Wait wait_;
};

class SignalWatch final : public Loop::Registration {
 public:
  SignalWatch(const Executor& executor, ReadyList& ready, std::initializer_list<int> signals, Callback callback)
      : signals_(executor), wait_(ready, [this, callback = std::move(callback)] {
          signals_.async_wait(wait_.begin());
          callback();
        }) {
    for (const int signal : signals) signals_.add(signal);
    signals_.async_wait(wait_.begin());
  }

 private:
  asio::basic_signal_set<Executor> signals_;
  Wait wait_;
};

}  // namespace

struct Loop::Core {
  ReadyList ready;
  ReadyList running;
  asio::io_context context{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};  // other threads only post
  Executor executor = context.get_executor();
  asio::executor_work_guard<Executor> keepRunning{executor};
};

Loop::Loop() : core_(std::make_unique<Core>()) {}
Loop::~Loop() = default;

Loop::Handle Loop::whenReadable(int descriptor, Callback callback) {
  return std::make_unique<ReadableWatch>(*this, descriptor, std::move(callback));
}

Loop::Handle Loop::after(std::chrono::nanoseconds delay, Callback callback) {
  return std::make_unique<Timer>(core_->executor, core_->ready, delay, std::move(callback));
}

void Loop::post(Callback callback) {
  asio::post(core_->executor, [&ready = core_->ready, waiter = std::make_shared<Waiter>(Waiter{std::move(callback)})] {
    ready.push_back(waiter);
  });
}

std::unique_ptr<Loop::Watch> Loop::watch(int descriptor, Callback readable, Callback writable) {
  return std::make_unique<DescriptorWatch>(core_->executor, core_->ready, descriptor, std::move(readable),
                                           std::move(writable));
}

Loop::Handle Loop::whenSignalled(std::initializer_list<int> signals, Callback callback) {
  return std::make_unique<SignalWatch>(core_->executor, core_->ready, signals, std::move(callback));
}

void Loop::gather(bool maySleep) {
  if (maySleep) core_->context.run_one();
  core_->context.poll();
  now_ = platform::steadyTime();
}

void Loop::runGathered() {
  core_->running.swap(core_->ready);
  for (const auto& waiter : core_->running) {
    waiter->waiting = false;
    if (!waiter->cancelled) waiter->callback();
  }
  core_->running.clear();
}

void Alarm::ringBy(platform::Instant deadline) {
  if (timer_ && due_ <= deadline) return;
  due_ = deadline;
  timer_ = loop_.after(deadline - platform::steadyTime(), [this] {
    timer_.reset();
    const Callback ring = ring_;  // it may destroy the alarm
    ring();
  });
}

}  // namespace roost::server
