// A new file of whole, synced lines. One thread at a time; members throw std::system_error.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

/// It is locked while open, which is how `trimTornLines` knows to leave it alone.
class LineFile {
 public:
  /// Creates `folder`/`prefix`-<UTC time>.jsonl; names sort by age.
  LineFile(const std::filesystem::path& folder, std::string_view prefix);

  /// Removes the file if no line got into it, so that retrying on a full disk leaves no litter.
  ~LineFile() {
    if (size_ == 0) std::remove(path_.c_str());
  }

  /// `line` ends in a newline. After a failure, drop this object.
  void append(std::string_view line);

  std::uint64_t size() const { return size_; }
  std::chrono::steady_clock::duration age() const { return std::chrono::steady_clock::now() - created_; }

  using Handle = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

 private:
  std::filesystem::path path_;
  Handle file_{nullptr, std::fclose};
  std::uint64_t size_ = 0;
  std::chrono::steady_clock::time_point created_ = std::chrono::steady_clock::now();
};

/// Cuts off the half-written last lines that crashes left in such files. Their messages never committed.
void trimTornLines(const std::filesystem::path& folder, std::string_view prefix);
