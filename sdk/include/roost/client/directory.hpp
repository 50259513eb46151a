// Factories and destinations by name, from a TOML file that an administrator keeps, as JNDI gives them in Java.
// Unchanging once read, so for any thread.
#pragma once

#include <roost/client/connection.hpp>

namespace roost::client {

class Directory {
 public:
  /// Throws std::runtime_error naming the file and line of a mistake.
  explicit Directory(const std::string& path);

  /// Each throws std::out_of_range, listing the names that there are. A password is read only for its own factory.
  ConnectionFactory connectionFactory(std::string_view name = "default") const;
  Destination destination(std::string_view name) const;

 private:
  struct Entries;
  std::shared_ptr<const Entries> entries_;
};

}  // namespace roost::client
