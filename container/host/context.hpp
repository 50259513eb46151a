// What stands behind the ABI's opaque types, and the table of functions over them. Private to this module.
#pragma once

#include "host/call.hpp"
#include "selector/selector.hpp"

#include <forward_list>
#include <mutex>
#include <thread>

struct roost_call : roost::host::Call {};

struct roost_selector : roost::selector::Selector {
  using Selector::Selector;
};

struct roost_context {
  const roost::host::Binding& binding;
  roost::host::Environment& environment;
  const std::thread::id thread = std::this_thread::get_id();

  // Only `thread` uses these.
  roost_call call;
  bool calling = false;
  std::optional<roost::host::ConstructionError> failure;

  std::mutex selectorsMutex;
  std::forward_list<roost_selector> selectors;
};

namespace roost::host {
extern const roost_host hostTable;
}
