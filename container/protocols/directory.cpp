#include "protocols/directory.hpp"

#include <random>

namespace roost::protocols {

Protocols::Protocols(broker::Broker& broker, Timeouts timeouts) {
  std::random_device entropy;
  const std::uint64_t run = std::uniform_int_distribution<std::uint64_t>()(entropy);
  directory_ = std::make_unique<Directory>(Directory{broker, timeouts, "ID:roost-" + std::to_string(run)});
}

Protocols::~Protocols() = default;

void Protocols::setTimeouts(Timeouts timeouts) { directory_->timeouts = timeouts; }

}  // namespace roost::protocols
