// Turns what a worker prints into log lines, at a bounded cost however much that is. Broker thread only.
#pragma once

#include "platform/file_descriptor.hpp"
#include "runtime/throttled_log.hpp"

namespace roost::runtime {

class WorkerOutput {
 public:
  WorkerOutput(platform::EventLoop& loop, const std::string& library);

  /// The end to print to, once.
  platform::FileDescriptor takeInlet() { return std::move(inlet_); }

  /// Logs what is left, after the worker has ended.
  void finish();

  /// The line that sums up a sanitizer's report, if there was one.
  const std::string& sanitizerSummary() const { return sanitizerSummary_; }

 private:
  void onReadable();
  bool readSome();
  void take(std::string_view text);
  void endLine();

  platform::EventLoop& loop_;
  std::string library_;
  ThrottledLog throttle_;
  platform::FileDescriptor inlet_;
  platform::FileDescriptor outlet_;
  platform::EventLoop::Handle readable_;
  platform::EventLoop::Handle rest_;
  std::string line_;
  std::string sanitizerSummary_;
};

}  // namespace roost::runtime
