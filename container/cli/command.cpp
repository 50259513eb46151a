#include "cli/command.hpp"

#include "cli/parser.hpp"
#include "config/units.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>

namespace roost::cli {

std::filesystem::path Invocation::home() const {
  const char* variable = std::getenv("ROOST_HOME");
  const std::string chosen = text(homeOption.name, variable != nullptr ? variable : "");
  if (chosen.empty() && has(homeOption.name)) throw std::invalid_argument("--home is empty");
  return chosen.empty() ? std::filesystem::current_path() : std::filesystem::absolute(chosen);
}

std::string Invocation::text(std::string_view name, std::string_view fallback) const {
  const std::vector<std::string> all = list(name);
  return all.empty() ? std::string(fallback) : all.back();
}

std::vector<std::string> Invocation::list(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::vector<std::string>() : found->second;
}

std::optional<std::int64_t> Invocation::number(std::string_view name, std::int64_t least, std::int64_t most) const {
  if (!has(name)) return std::nullopt;
  const std::string digits = text(name);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error == std::errc() && end == digits.data() + digits.size() && number >= least && number <= most) return number;
  const std::string range =
      most == INT64_MAX ? fmt::format("of {} or more", least) : fmt::format("from {} to {}", least, most);
  throw std::invalid_argument(fmt::format("{} takes a whole number {}, not \"{}\"", name, range, digits));
}

std::optional<std::chrono::milliseconds> Invocation::duration(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  try {
    return config::parseDuration(text(name));
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace roost::cli
