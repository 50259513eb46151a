#include "config/secret.hpp"

#include "platform/files.hpp"

#include <cstdlib>
#include <stdexcept>

namespace roost::config {

std::string Secret::read(const std::filesystem::path& home) const {
  if (source == Source::Literal) return reference;
  if (source == Source::Environment) {
    const char* value = std::getenv(reference.c_str());
    if (value == nullptr) throw std::runtime_error("the environment variable " + reference + " is not set");
    return value;
  }
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  std::string value = platform::readFile(home / reference, 1 << 20);
  if (value.starts_with(byteOrderMark)) value.erase(0, byteOrderMark.size());
  value.erase(value.find_last_not_of("\r\n") + 1);
  return value;
}

}  // namespace roost::config
