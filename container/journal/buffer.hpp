// Memory aligned for the disk. Large buffers are mapped, so that freeing one gives it back to the system.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

namespace roost::journal {

class Buffer {
 public:
  Buffer() = default;

  /// `size` is a whole number of blocks. The contents start undefined.
  explicit Buffer(std::size_t size);
  Buffer(Buffer&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Buffer();

  static Buffer zeroed(std::size_t size);

  char* data() const { return bytes_.data(); }
  std::size_t size() const { return bytes_.size(); }
  std::span<char> bytes() const { return bytes_; }

 private:
  Buffer(std::size_t size, int mapFlags);

  std::span<char> bytes_;
};

}  // namespace roost::journal
