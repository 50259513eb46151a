#include "config/document.hpp"

#include "config/error.hpp"
#include "wire/utf8.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

namespace roost::config {
namespace {

constexpr int maxDepth = 32;

[[noreturn]] void refuse(const std::string& name, std::size_t line, std::string_view why) {
  throw Error({fmt::format("{}:{}: {}", name, line, why)});
}

// toml++ recurses once for each part of a dotted key and sets no limit on them, so they are bounded before it runs.
void checkLines(std::string_view text, const std::string& name) {
  constexpr std::ptrdiff_t maxExcessDots = 4096;
  std::ptrdiff_t excessDots = 0;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (!wire::isUtf8(line)) refuse(name, number, "this line is not UTF-8 text; save the file as UTF-8");
    excessDots += std::max<std::ptrdiff_t>(std::ranges::count(line, '.') - maxDepth, 0);
    if (excessDots > maxExcessDots) refuse(name, number, "too many dots on one line; nest less, or break the line");
  }
}

Node convert(const toml::node& source, const std::string& name, int depth) {
  Node node{.line = source.source().begin.line};
  if (depth > maxDepth) refuse(name, node.line, fmt::format("values nest more than {} deep", maxDepth));
  if (const toml::table* table = source.as_table()) {
    Node::Table members;
    for (const auto& [key, value] : *table)
      members.push_back({std::string(key.str()), convert(value, name, depth + 1)});
    std::ranges::stable_sort(members, {}, [](const auto& member) { return member.value.line; });
    node.value = std::move(members);
  } else if (const toml::array* array = source.as_array()) {
    Node::Array items;
    for (const toml::node& item : *array) items.push_back(convert(item, name, depth + 1));
    node.value = std::move(items);
  } else {
    source.visit([&]<class Scalar>(const Scalar& scalar) {
      if constexpr (toml::is_date<Scalar> || toml::is_time<Scalar> || toml::is_date_time<Scalar>) {
        node.value = (std::ostringstream() << scalar.get()).str();
      } else if constexpr (toml::is_value<Scalar>) {
        node.value = scalar.get();
      }
    });
  }
  return node;
}

}  // namespace

Node parseDocument(std::string_view text, const std::string& name) {
  if (text.size() > maxDocumentBytes) throw Error({name + " is larger than 1MiB"});
  if (text.empty()) return {};
  checkLines(text, name);
  try {
    return convert(toml::parse(text), name, 0);
  } catch (const toml::parse_error& error) {
    refuse(name, error.source().begin.line, error.description());
  }
}

}  // namespace roost::config
