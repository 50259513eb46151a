// The admin API's status, for a person.
#pragma once

#include "cli/json_fields.hpp"

#include <vector>

namespace roost::cli {

/// With an `earlier` status that is not null, the tables also show rates since then.
std::string statusText(const Json& status, const Json& earlier);

/// One line for each failed deployment and each suspended handler.
std::vector<std::string> statusFaults(const Json& status);

}  // namespace roost::cli
