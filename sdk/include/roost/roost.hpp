// Everything that a handler needs. Header-only: there is nothing to link.
#pragma once

#include <roost/handler.hpp>
#include <roost/registration.hpp>

// So that `session.retryAfter(30s)` compiles as it is. The standard reserves these suffixes, so nothing can clash.
using namespace std::chrono_literals;  // NOLINT(google-global-names-in-headers)
