// Asks for memory before it is needed. A store that misses the cache holds up those behind it, and soon the whole
// thread, so whatever fills a ring or a buffer claims the lines ahead of it. Any address is harmless.
#pragma once

#include <cstddef>

namespace roost::platform {

inline constexpr std::size_t cacheLineBytes = 64;

/// The start of `size` bytes; the processor follows on from there by itself.
inline void prefetchForReading(const char* at, std::size_t size) {
  constexpr std::size_t mostBytes = 512;
  for (std::size_t done = 0; done < size && done < mostBytes; done += cacheLineBytes) __builtin_prefetch(at + done);
}

/// For a sequential writer that has just been given `size` bytes at `at`.
inline void prefetchForWriting(const char* at, std::size_t size) {
  constexpr std::size_t distance = 1024;
  const auto ahead = reinterpret_cast<std::size_t>(at) + distance;
  for (std::size_t done = 0; done < size && done < distance; done += cacheLineBytes) {
#ifdef __x86_64__
    asm volatile("prefetchw (%0)"
                 :
                 : "r"(ahead + done));  // the builtin only reads, unless the whole build has -mprfchw
#else
    __builtin_prefetch(reinterpret_cast<const void*>(ahead + done), 1);
#endif
  }
}

}  // namespace roost::platform
