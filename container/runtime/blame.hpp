// Who pays for a worker's death. Broker thread only.
#pragma once

#include "runtime/handler.hpp"
#include "runtime/worker.hpp"

namespace roost::runtime {

struct Circumstances {
  bool corrupt = false;  // the container has found the shared memory damaged
  bool onTrial = false;  // the worker was given one delivery at a time
};

/// Detaches the handlers from a worker that has drained or died. An attempt is charged only for a timeout, or to a call
/// that ran alone; where several might be guilty they become suspects, to be run again one at a time. All the rest go
/// back at no cost. Returns whether a call was charged or suspected.
bool settleOutstanding(Worker& worker, std::span<Handler* const> handlers, Circumstances circumstances);

}  // namespace roost::runtime
