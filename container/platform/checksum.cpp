#include "platform/checksum.hpp"

#ifdef __x86_64__
#include <xxh_x86dispatch.h>
#else
#include <xxhash.h>
#endif

namespace roost::platform {

[[gnu::noinline]] std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t sum = XXH3_64bits(bytes.data(), bytes.size());
#ifdef __x86_64__
  // The library returns with the vector registers' upper halves in use. Some processors then stall for a hundred
  // cycles at each change between SSE and AVX code, which came to a fifth of a transaction's time. Inlined, this
  // could spoil a caller's vectors.
  if (__builtin_cpu_supports("avx")) asm volatile("vzeroupper" : "+r"(sum));
#endif
  return sum;
}

}  // namespace roost::platform
