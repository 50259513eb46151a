// Tells when something has changed in a set of folders, and whether a file there is still being written. For one
// thread.
#pragma once

#include "platform/clock.hpp"
#include "platform/file_descriptor.hpp"

#include <filesystem>
#include <map>
#include <set>

namespace roost::deployment {

class ChangeWatch {
 public:
  enum class Writer {
    None,
    Present,
    Likely  // it was written to and has not been seen to close
  };

  ChangeWatch();

  /// Readable when there are events to drain.
  int descriptor() const { return inotify_.get(); }

  /// Reads the waiting events, and returns whether any could matter.
  bool drain();

  /// Watches `folders` and no others, except that in `parent` it notices the name `child` being made. Returns whether
  /// a folder is new to it, and so may have changed unseen.
  bool watch(const std::set<std::filesystem::path>& folders, const std::filesystem::path& parent,
             const std::string& child);

  Writer writerOf(const std::filesystem::path& file) const;

 private:
  platform::FileDescriptor inotify_;
  std::map<int, std::filesystem::path> folders_;  // by watch descriptor; canonical
  int parentWatch_ = -1;
  std::string child_;
  std::set<std::filesystem::path> unclosed_;
};

}  // namespace roost::deployment
