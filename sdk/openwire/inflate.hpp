// Bounded zlib decompression, for any thread.
#pragma once

#include <string>
#include <string_view>

namespace roost::openwire {

/// Fills the empty `output` with the first `maxBytes` of what `compressed` holds, or all of it if that is less.
/// Memory grows with the output, not with the bound. Throws FormatError when the stream is damaged.
void inflateUpTo(std::string_view compressed, std::size_t maxBytes, std::string& output);

}  // namespace roost::openwire
