#include "providers/ids.hpp"

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

#include <random>

namespace roost::providers {

std::string randomId() {
  thread_local std::random_device random;
  return fmt::format("ID:{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

std::string derivedIdPrefix(std::string_view handler, const roost_message& input) {
  const std::string key =
      fmt::format("{}\n{}\n{}", handler, detail::view(input.destination.name), detail::view(input.id));
  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  return fmt::format("ID:{:016x}{:016x}:1:1:", hash.high64, hash.low64);
}

}  // namespace roost::providers
