#include "config/error.hpp"

#include <fmt/format.h>

namespace roost::config {

Error::Error(std::vector<std::string> faults)
    : std::runtime_error(fmt::to_string(fmt::join(faults, "; "))), faults_(std::move(faults)) {}

}  // namespace roost::config
