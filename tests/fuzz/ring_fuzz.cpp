// Whatever a worker leaves in its ring or sends on its socket, the container's readers throw or return, within bounds.
// The input is also sent through a small ring as results, which must arrive as they were written.
#include "host/effects.hpp"
#include "ipc/control.hpp"
#include "ipc/records.hpp"

#include <algorithm>
#include <cstdlib>

namespace {

using namespace roost;

struct Ring {
  std::atomic<std::uint64_t> written = 0;
  std::atomic<std::uint64_t> read = 0;
  std::vector<char> data = std::vector<char>(256);

  ipc::RingMemory memory() { return {&written, &read, data}; }
};

template <class Expected>
void tolerating(auto action) {
  try {
    action();
  } catch (const Expected&) {
  }
}

void decode(std::string_view record) {
  ipc::Result result;
  tolerating<ipc::Corruption>([&] { ipc::readResult(record, result); });
  tolerating<ipc::Corruption>([&] { ipc::readDelivery(record); });
  tolerating<ipc::Corruption>([&] { ipc::decodePacket(record); });
  tolerating<FormatError>([&] {
    for (std::string_view rest = record; !rest.empty();) host::Effect::decode(rest);
  });
}

/// Each step is a signed change to the write position, and the bytes that arrive with it.
void readHostileRing(std::string_view input) {
  Ring ring;
  ipc::RingReader reader(ring.memory());
  for (std::string record; input.size() >= 2;) {
    const auto step = detail::take<std::int16_t>(input);
    const std::string_view bytes = detail::take(input, std::min<std::size_t>(input.size(), std::abs(step)));
    for (std::uint64_t at = ring.written; const char byte : bytes) ring.data[at++ % ring.data.size()] = byte;
    ring.written += step;
    while (reader.read(record)) decode(record);
  }
}

/// Each result's body is as long as its first byte says, times three.
void passResults(std::string_view input) {
  Ring ring;
  ipc::RingWriter writer(ring.memory());
  ipc::RingReader reader(ring.memory());
  for (std::string record; !input.empty();) {
    const std::size_t size = 1 + 3 * std::size_t{static_cast<std::uint8_t>(input.front())};
    const std::string_view body = detail::take(input, std::min(size, input.size()));
    ipc::write(writer, ipc::Result{.body = body});
    for (bool whole = false; !whole; reader.release()) {
      if (!writer.publish()) std::abort();
      whole = reader.read(record);
    }
    ipc::Result result;
    ipc::readResult(record, result);
    if (result.body != body) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  decode(input);
  tolerating<ipc::Corruption>([&] { readHostileRing(input); });
  passResults(input);
  return 0;
}
