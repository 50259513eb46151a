// The broker's contents as its store sees them: rebuilt slot by slot at start-up, and saved again for compaction.
#pragma once

#include "broker/core.hpp"

namespace roost::broker {

std::unique_ptr<Contents> makeContents(Core& core);

}  // namespace roost::broker
