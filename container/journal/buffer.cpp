#include "journal/buffer.hpp"

#include "platform/disk.hpp"
#include "posix/huge_pages.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <new>

namespace roost::journal {
namespace {
constexpr std::size_t smallestMappedBytes = 128 << 10;
}

// Filling in the pages at once is cheaper than a fault for each.
Buffer::Buffer(std::size_t size) : Buffer(size, size < posix::hugeBlockBytes ? MAP_POPULATE : 0) {
  posix::adviseHugePages(data(), size);
}

Buffer::Buffer(std::size_t size, int mapFlags) {
  void* memory = size < smallestMappedBytes
                     ? std::aligned_alloc(platform::Disk::blockBytes, size)
                     : ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | mapFlags, -1, 0);
  if (memory == nullptr || memory == MAP_FAILED) throw std::bad_alloc();
  bytes_ = {static_cast<char*>(memory), size};
}

Buffer::~Buffer() {
  if (size() < smallestMappedBytes) {
    std::free(data());
  } else {
    ::munmap(data(), size());
  }
}

// Mapped pages that are only ever read take no memory.
Buffer Buffer::zeroed(std::size_t size) {
  Buffer buffer(size, 0);
  if (size < smallestMappedBytes) std::ranges::fill(buffer.bytes(), 0);
  return buffer;
}

}  // namespace roost::journal
