// XXH3, with the widest vectors that this processor has. The journal stores it, so it never changes. For any thread.
#pragma once

#include <cstdint>
#include <string_view>

namespace roost::platform {

std::uint64_t checksum(std::string_view bytes);

}  // namespace roost::platform
