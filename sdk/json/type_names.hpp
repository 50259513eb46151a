// The names of value types in `property_types` and `body_types`, which are Java's.
#pragma once

#include <array>
#include <string_view>

namespace roost::json {

/// Indexed by ValueType, up to Bytes.
inline constexpr std::array<std::string_view, 11> typeNames{"null",  "boolean", "byte", "short",  "int",  "long",
                                                            "float", "double",  "char", "string", "bytes"};

}  // namespace roost::json
