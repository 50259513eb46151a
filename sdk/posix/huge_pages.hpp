// Memory for very large messages. It is new to the process each time, and takes several times as long to fault in by
// small pages as to fill. For any thread.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <string>

namespace roost::posix {

/// From this size on, malloc maps each block by itself, so the advice goes when the block does.
inline constexpr std::size_t hugeBlockBytes = 32 << 20;

/// Call it before the memory is first written.
inline void adviseHugePages(char* bytes, std::size_t size) {
  constexpr std::size_t pageBytes = 2 << 20;
  if (size < hugeBlockBytes) return;
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(bytes) % pageBytes;
  ::madvise(bytes + skipped, (size - skipped) / pageBytes * pageBytes, MADV_HUGEPAGE);
}

/// Call it before appending `more` bytes.
inline void prepareToGrow(std::string& text, std::size_t more) {
  const std::size_t capacity = std::max(text.size() + more, 2 * text.capacity());
  if (text.size() + more <= text.capacity() || capacity < hugeBlockBytes) return;
  std::string larger;
  larger.reserve(capacity);
  adviseHugePages(larger.data(), capacity);
  text = std::move(larger.append(text));
}

}  // namespace roost::posix
