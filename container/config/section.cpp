#include "config/section.hpp"

#include "config/error.hpp"
#include "config/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace roost::config {
namespace {

constexpr std::size_t maxFaults = 100;

std::size_t editDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t best = std::min({row[at] + 1, row[at - 1] + 1, diagonal + (letter == to[at - 1] ? 0 : 2)});
      diagonal = std::exchange(row[at], best);
    }
  }
  return row.back();
}

template <class T>
const T& expect(const Node& node, std::string_view wanted) {
  if (const T* value = node.as<T>()) return *value;
  constexpr std::array found{"a table", "an array", "a boolean", "a number", "a fraction", "a string"};
  throw std::invalid_argument(fmt::format("expected {}, not {}", wanted, found.at(node.value.index())));
}

}  // namespace

void Section::readDocument(std::string_view text, const std::string& file, const Reader& reader) {
  const Node root = parseDocument(text, file);
  std::vector<std::string> faults;
  Section(root, file, faults).run(reader);
  if (!faults.empty()) throw Error(std::move(faults));
}

std::string Section::place() const { return fmt::format("{}:{}", file_, node_.line); }

void Section::with(std::string_view key, const std::function<void(const Node&)>& use) {
  known_.push_back(key);
  if (const Node* value = find(key)) attempt(key, *value, [&] { use(*value); });
}

void Section::withEach(const std::function<void(const std::string&, const Node&)>& use) {
  takesAnyKey_ = true;
  for (const auto& member : *node_.as<Node::Table>()) {
    attempt(member.key, member.value, [&] { use(member.key, member.value); });
  }
}

void Section::table(std::string_view key, const Reader& reader) {
  with(key, [&](const Node& value) { enter(value, reader); });
}

void Section::namedTables(std::string_view key, const std::function<void(const std::string&, Section&)>& reader) {
  table(key, [&](Section& all) {
    all.withEach([&](const std::string& name, const Node& value) {
      expect<Node::Table>(value, fmt::format("a table such as [{}.NAME]", key));
      enter(value, [&](Section& one) { reader(name, one); });
    });
  });
}

void Section::enter(const Node& table, const Reader& reader) {
  expect<Node::Table>(table, "a table");
  Section(table, file_, faults_).run(reader);
}

void Section::refuse(std::string_view key, const std::string& why) {
  const Node* value = find(key);
  refuseAt(value != nullptr ? *value : node_, why);
}

const Node* Section::find(std::string_view key) const {
  for (const auto& [name, value] : *node_.as<Node::Table>()) {
    if (name == key) return &value;
  }
  return nullptr;
}

void Section::attempt(std::string_view key, const Node& value, const std::function<void()>& action) {
  try {
    action();
  } catch (const std::invalid_argument& error) {
    refuseAt(value, fmt::format("{}: {}", key, error.what()));
  }
}

void Section::refuseAt(const Node& value, const std::string& why) {
  if (faults_.size() < maxFaults) faults_.push_back(fmt::format("{}:{}: {}", file_, value.line, why));
}

void Section::run(const Reader& reader) {
  reader(*this);
  if (takesAnyKey_) return;
  for (const auto& [key, value] : *node_.as<Node::Table>()) {
    if (faults_.size() == maxFaults || std::ranges::contains(known_, key)) continue;
    refuseAt(value, fmt::format("unknown key \"{}\"{}", key, suggestion(key, known_)));
  }
}

std::string suggestion(std::string_view word, const std::vector<std::string_view>& known) {
  const auto share = [&](std::string_view other) {
    return static_cast<double>(editDistance(word.substr(0, 100), other)) /
           static_cast<double>(word.size() + other.size() + 1);
  };
  return fmt::format(" (did you mean \"{}\"?)", std::ranges::min(known, {}, share));
}

bool asBool(const Node& node) { return expect<bool>(node, "true or false"); }

std::string asText(const Node& node) { return expect<std::string>(node, "a string"); }

std::string asName(const Node& node) {
  std::string name = asText(node);
  if (name.empty()) throw std::invalid_argument("must not be empty");
  return name;
}

std::uint32_t asCount(const Node& node) {
  const auto count = expect<std::int64_t>(node, "a whole number");
  if (count < 1) throw std::invalid_argument("must be at least 1");
  if (count > UINT32_MAX) throw std::invalid_argument("is too large");
  return static_cast<std::uint32_t>(count);
}

Duration asDuration(const Node& node) { return parseDuration(expect<std::string>(node, R"(a duration such as "5s")")); }

Duration asPositiveDuration(const Node& node) {
  const Duration duration = asDuration(node);
  if (duration == Duration::zero()) throw std::invalid_argument("must be above zero");
  return duration;
}

std::uint64_t asSize(const Node& node) {
  const auto* bytes = node.as<std::int64_t>();
  const std::uint64_t size =
      parseSize(bytes != nullptr ? std::to_string(*bytes) : expect<std::string>(node, R"(a size such as "64MiB")"));
  if (size == 0) throw std::invalid_argument("must be above zero");
  return size;
}

Destination asDestination(const Node& node) {
  Destination destination = Destination::parse(asText(node));
  if (destination.name().empty() || destination.isTemporary()) {
    throw std::invalid_argument("expected queue://NAME or topic://NAME");
  }
  return destination;
}

std::size_t asChoice(const Node& node, const std::vector<std::string_view>& choices) {
  const auto found = std::ranges::find(choices, asText(node));
  if (found == choices.end()) throw std::invalid_argument(fmt::format("must be one of {}", fmt::join(choices, ", ")));
  return static_cast<std::size_t>(found - choices.begin());
}

std::optional<Secret> secretIn(const Node& node) {
  const auto* table = node.as<Node::Table>();
  if (table == nullptr || table->size() != 1) return std::nullopt;
  const auto& [key, value] = table->front();
  if (key != "file" && key != "env") return std::nullopt;
  return Secret{key == "file" ? Secret::Source::File : Secret::Source::Environment, asName(value)};
}

}  // namespace roost::config
