// Reads the admin API's answers. A member that is absent or null reads as empty, so that the commands also work with a
// container that is still running an earlier release.
#pragma once

#include <boost/json/value.hpp>

#include <string>
#include <string_view>

namespace roost::cli {

using Json = boost::json::value;

const Json& memberAt(const Json& object, std::string_view key);
std::string textAt(const Json& object, std::string_view key);
std::uint64_t numberAt(const Json& object, std::string_view key);
bool flagAt(const Json& object, std::string_view key);
const boost::json::array& listAt(const Json& object, std::string_view key);

/// A time as "2027-01-02 14:05:09", in the local zone.
std::string timeAt(const Json& object, std::string_view key);

/// Prints one line. Returns the exit status of success, for a command that ends with it.
int printJson(const Json& value);

}  // namespace roost::cli
