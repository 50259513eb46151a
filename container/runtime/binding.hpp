// What a handler's settings ask of its provider. Pure, for any thread.
#pragma once

#include "config/descriptor.hpp"
#include "runtime/provider.hpp"

namespace roost::runtime {

inline Binding bindingOf(const config::Handler& settings) {
  return {.handler = settings.name,
          .renamedFrom = settings.renamedFrom,
          .destination = settings.source,
          .selector = settings.selector,
          .durable = settings.durable,
          .ordered = settings.ordered,
          .groupBy = settings.groupBy,
          .attempts = settings.retry.attempts,
          .retryDelay = settings.retry.delay,
          .retryDelayMax = settings.retry.delayMax,
          .stateTtl = settings.stateTtl > Duration::zero() ? std::optional(settings.stateTtl) : std::nullopt};
}

}  // namespace roost::runtime
