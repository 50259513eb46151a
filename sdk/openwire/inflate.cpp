#include "openwire/inflate.hpp"

#include "openwire/big_endian.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>

namespace roost::openwire {

void inflateUpTo(std::string_view compressed, std::size_t maxBytes, std::string& output) {
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanUp(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(compressed.data());
  stream.avail_in = countOf<uInt>(compressed.size());

  for (int status = Z_OK; status != Z_STREAM_END && output.size() < maxBytes;) {
    const std::size_t filled = output.size();
    output.resize(std::min(maxBytes, std::max<std::size_t>(2 * filled, 4096)));
    stream.next_out = reinterpret_cast<Bytef*>(output.data() + filled);
    stream.avail_out = countOf<uInt>(output.size() - filled);
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) throw FormatError("a compressed body is damaged or cut short");
    output.resize(stream.total_out);
  }
}

}  // namespace roost::openwire
