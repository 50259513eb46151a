#include "deployment/file_thread.hpp"

#include "platform/log.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>

namespace roost::deployment {

FileThread::FileThread(const std::filesystem::path& home, Scanner::Report report, const Task& prepare)
    : files_(home, std::move(report)), wake_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!wake_) platform::throwErrno("cannot start the deployment thread");
  prepare(files_);
  thread_ = std::thread([this] { loop(); });
}

FileThread::~FileThread() {
  run([this](Files&) { isStopping_ = true; });
  thread_.join();
}

void FileThread::run(Task task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  ::eventfd_write(wake_.get(), 1);
}

void FileThread::loop() {
  ::pthread_setname_np(::pthread_self(), "roost-deploy");
  while (!isStopping_) {
    files_.scanner.step();

    const std::optional<platform::Instant> due = files_.scanner.due();
    const auto wait =
        due ? std::max(std::chrono::ceil<Duration>(*due - platform::steadyTime()), Duration()) : Duration(-1);
    std::array<pollfd, 2> sources{{{wake_.get(), POLLIN}, {files_.scanner.descriptor(), POLLIN}}};
    ::poll(sources.data(), sources.size(), static_cast<int>(wait.count()));

    std::vector<Task> tasks;
    if (eventfd_t count = 0; ::eventfd_read(wake_.get(), &count) == 0) {
      const std::lock_guard lock(mutex_);
      tasks.swap(tasks_);
    }
    for (Task& task : tasks) {
      try {
        std::exchange(task, nullptr)(files_);
      } catch (const std::exception& error) {
        log::error("{}", error.what());
      }
    }
  }
}

}  // namespace roost::deployment
