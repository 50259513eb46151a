// Talking to the person who runs a command. For the main thread.
#pragma once

#include "cli/command.hpp"

namespace roost::cli {

/// `text` on one line, with control characters as escapes and bytes that are not UTF-8 replaced.
std::string printable(std::string_view text);

/// The same, keeping line breaks and tabs.
std::string printableLines(std::string_view text);

/// "12,000".
std::string grouped(std::uint64_t number);

/// "1 message", "12,000 messages".
std::string counted(std::uint64_t count, std::string_view noun);

/// Returns if --yes was given or the person agrees to `question`. Otherwise, and with no terminal to ask on, throws.
void confirm(const Invocation& invocation, const std::string& question);

/// A line on standard error, shown only on a terminal and once the work has taken a moment, and erased at the end.
class Progress {
 public:
  /// Shows as "sent 12,000 of 50,000 (8,000/s)" for the label "sent".
  explicit Progress(std::string label);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  /// Cheap enough to call for each message. A total of zero is an unknown one.
  void update(std::uint64_t done, std::uint64_t total = 0);
  /// For work that has no count: shows the label and the time taken.
  void tick();
  /// Call it before printing anything else.
  void erase();

 private:
  bool isDue();
  void show(const std::string& text);

  std::string label_;
  bool onTerminal_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point start_;
  std::chrono::steady_clock::time_point next_;
};

/// Aligned columns. Cells are made printable.
class Table {
 public:
  explicit Table(std::vector<std::string> headings) { add(std::move(headings)); }
  void add(std::vector<std::string> cells);
  bool empty() const { return rows_.size() == 1; }
  std::string toString() const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace roost::cli
