// Strict reading of one TOML table: a wrong value, or a key that nothing asked for, becomes a fault with its file and
// line, and reading goes on so that all are found. For any thread.
#pragma once

#include "config/document.hpp"
#include "config/secret.hpp"

#include <roost/message.hpp>

#include <functional>
#include <optional>

namespace roost::config {

class Section {
 public:
  using Reader = std::function<void(Section&)>;

  /// Parses `text` and gives its top table to `reader`. Throws Error with every fault found.
  static void readDocument(std::string_view text, const std::string& file, const Reader& reader);

  const Node& node() const { return node_; }
  std::string place() const;
  bool has(std::string_view key) const { return find(key) != nullptr; }

  /// Calls `use` if the key is there. A std::invalid_argument from it becomes a fault.
  void with(std::string_view key, const std::function<void(const Node&)>& use);

  /// The same for every key, in a table whose keys the user chooses.
  void withEach(const std::function<void(const std::string& key, const Node&)>& use);

  template <class Target, class Conversion>
  void read(std::string_view key, Target& target, Conversion convert) {
    with(key, [&](const Node& value) { target = convert(value); });
  }

  /// Reads [key].
  void table(std::string_view key, const Reader& reader);

  /// Reads each [key.NAME].
  void namedTables(std::string_view key, const std::function<void(const std::string& name, Section&)>& reader);

  /// Reads a value that must be a table; throws std::invalid_argument if it is not.
  void enter(const Node& table, const Reader& reader);

  /// A fault on the line of `key`, or on the table's own if that is absent.
  void refuse(std::string_view key, const std::string& why);

 private:
  Section(const Node& node, const std::string& file, std::vector<std::string>& faults)
      : node_(node), file_(file), faults_(faults) {}

  const Node* find(std::string_view key) const;
  void attempt(std::string_view key, const Node& value, const std::function<void()>& action);
  void refuseAt(const Node& value, const std::string& why);
  void run(const Reader& reader);

  const Node& node_;
  const std::string& file_;
  std::vector<std::string>& faults_;
  std::vector<std::string_view> known_;
  bool takesAnyKey_ = false;
};

/// ` (did you mean "pool"?)`, naming the nearest of `known`, which is not empty.
std::string suggestion(std::string_view word, const std::vector<std::string_view>& known);

// Conversions for Section::read. Each throws std::invalid_argument, saying what is expected.
bool asBool(const Node& node);
std::string asText(const Node& node);
std::string asName(const Node& node);     // not empty
std::uint32_t asCount(const Node& node);  // at least 1
Duration asDuration(const Node& node);
Duration asPositiveDuration(const Node& node);
std::uint64_t asSize(const Node& node);  // at least 1
Destination asDestination(const Node& node);

/// The index of the node's text among `choices`.
std::size_t asChoice(const Node& node, const std::vector<std::string_view>& choices);

/// Recognizes { file = "..." } and { env = "..." }.
std::optional<Secret> secretIn(const Node& node);

}  // namespace roost::config
