// Memory for the bodies that are not persistent. Small blocks are kept for use again: they are freed by the thousand,
// long after they were last touched, and that costs malloc several cache misses for each. Broker thread only.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace roost::store {

class Heap {
 public:
  Heap() = default;
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap() { dropSpares(); }

  char* allocate(std::size_t size) {
    const std::size_t kind = kindOf(size);
    bytes_ += footprintOf(kind);
    peakBytes_ = std::max(peakBytes_, bytes_);
    if (kind >= spares_.size() || spares_[kind].empty()) return new char[footprintOf(kind) - overheadBytes];
    char* const block = spares_[kind].back();
    spares_[kind].pop_back();
    sparesBytes_ -= footprintOf(kind);
    return block;
  }

  void release(char* block, std::size_t size) {
    const std::size_t kind = kindOf(size);
    bytes_ -= footprintOf(kind);
    if (kind >= spares_.size() || sparesBytes_ >= mostSpareBytes) return delete[] block;
    spares_[kind].push_back(block);
    sparesBytes_ += footprintOf(kind);
  }

  /// In use, and the most that has been since the spares were last dropped.
  std::uint64_t bytes() const { return bytes_; }
  std::uint64_t peakBytes() const { return peakBytes_; }

  void dropSpares() {
    for (std::vector<char*>& blocks : spares_) {
      for (const char* block : std::exchange(blocks, {})) delete[] block;
    }
    sparesBytes_ = 0;
    peakBytes_ = bytes_;
  }

 private:
  // As glibc's malloc has them.
  static constexpr std::size_t stepBytes = 16;
  static constexpr std::size_t overheadBytes = 8;

#ifdef __SANITIZE_ADDRESS__
  static constexpr std::size_t mostSpareBytes = 0;  // or it could not see a use after release
#else
  static constexpr std::size_t mostSpareBytes = 4 << 20;
#endif

  static std::size_t kindOf(std::size_t size) { return (size + overheadBytes + stepBytes - 1) / stepBytes; }
  static std::size_t footprintOf(std::size_t kind) { return kind * stepBytes; }

  std::array<std::vector<char*>, 128> spares_;
  std::uint64_t sparesBytes_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t peakBytes_ = 0;
};

}  // namespace roost::store
