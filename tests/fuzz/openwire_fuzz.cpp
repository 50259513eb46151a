#include "converse.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace roost::protocols;
  converse(&MemoryServer::openWire, openWireLogin("c"), {reinterpret_cast<const char*>(data), size});
  return 0;
}
