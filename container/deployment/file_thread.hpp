// The thread that does a deployer's file work: it watches deploy/, and runs the tasks that it is given, in order.
#pragma once

#include "deployment/scanner.hpp"

#include <mutex>
#include <thread>

namespace roost::deployment {

/// What a task may use.
struct Files {
  DeployFolder folder;
  Archive archive;
  Scanner scanner;

  Files(const std::filesystem::path& home, Scanner::Report report)
      : folder(home), archive(home), scanner(folder, archive, std::move(report)) {}
};

class FileThread {
 public:
  using Task = std::function<void(Files&)>;

  /// `report` is called on the new thread. `prepare` is called before that starts.
  FileThread(const std::filesystem::path& home, Scanner::Report report, const Task& prepare);
  FileThread(const FileThread&) = delete;
  FileThread& operator=(const FileThread&) = delete;

  /// Finishes the tasks that are waiting.
  ~FileThread();

  /// From any thread. An exception from the task is logged.
  void run(Task task);

 private:
  void loop();

  Files files_;
  platform::FileDescriptor wake_;
  std::mutex mutex_;
  std::vector<Task> tasks_;
  bool isStopping_ = false;  // only the thread itself touches it
  std::thread thread_;
};

}  // namespace roost::deployment
