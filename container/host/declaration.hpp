// What a plugin says about its handlers, checked and copied out of its tables. For any thread.
#pragma once

#include <roost/abi.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace roost::host {

/// A plugin cannot be used. The text reads after the library's name: "declares no handler; ...".
class PluginError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Empty members were not declared.
struct Declaration {
  std::string name;
  std::string queue;
  std::string topic;
  std::string selector;
  std::string groupBy;
  std::optional<std::uint32_t> pool;
  std::optional<bool> ordered;
  std::optional<std::uint32_t> attempts;  // 0 for unlimited
  roost_handler code{};                   // valid while the library is loaded
};

/// Calls a library's entry point, which is null if it exports none. Throws PluginError.
std::vector<Declaration> readPlugin(roost_entry* entry);

}  // namespace roost::host
