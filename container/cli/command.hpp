// How a command of the roost program is declared. A file NAME_commands.cpp in this folder defines
// `Commands NAMECommands()` in roost::cli, and the build adds it to the table from which parsing, --help, the man page
// and shell completion all come. A file NAME.cmake here may add what it links with.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace roost::cli {

struct Option {
  /// "--count" for an option, "DEST" for a positional argument.
  std::string_view name;
  /// What an option takes, as in "N" or "FILE". Empty for a flag and for a positional argument.
  std::string_view value;
  std::string_view help;
  bool required = false;
  bool repeated = false;

  bool isPositional() const { return !name.starts_with('-'); }
};

inline constexpr Option jsonOption{"--json", "", "Print JSON"};
inline constexpr Option yesOption{"--yes", "", "Do not ask for confirmation"};

/// What the user typed. Values are looked up by Option::name; one that does not parse throws, naming the option.
class Invocation {
 public:
  using Values = std::map<std::string_view, std::vector<std::string>>;
  explicit Invocation(Values values) : values_(std::move(values)) {}

  /// Absolute: --home, else ROOST_HOME, else the current folder.
  std::filesystem::path home() const;

  bool has(std::string_view name) const { return values_.contains(name); }
  std::string text(std::string_view name, std::string_view fallback = {}) const;
  std::vector<std::string> list(std::string_view name) const;
  std::optional<std::int64_t> number(std::string_view name, std::int64_t least = 0,
                                     std::int64_t most = INT64_MAX) const;
  std::optional<std::chrono::milliseconds> duration(std::string_view name) const;

 private:
  Values values_;
};

struct Command {
  /// "send", or "dead list" for one in a group. The group is a command too, with no `run`.
  std::string_view name;
  std::string_view summary;
  std::vector<Option> options;
  std::vector<std::string_view> examples;
  /// Returns the exit status. An exception is printed as "roost: what" and gives 1.
  int (*run)(const Invocation&) = nullptr;
  bool hidden = false;
};

using Commands = std::vector<Command>;

/// The whole table, in order of name.
Commands allCommands();

}  // namespace roost::cli
