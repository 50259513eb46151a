#include "cli/terminal.hpp"

#include "config/units.hpp"
#include "wire/utf8.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <iostream>

namespace roost::cli {
namespace {

using namespace std::chrono_literals;

std::string escaped(std::string_view raw, std::string_view kept) {
  const std::string text = wire::repairUtf8(raw);
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte == 0xC2 && static_cast<unsigned char>(text[at + 1]) < 0xA0) {  // the C1 controls
      result += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[++at]));
    } else if ((byte >= ' ' && byte != 0x7F) || kept.contains(text[at])) {
      result += text[at];
    } else {
      result += byte == '\n' ? "\\n" : fmt::format("\\x{:02x}", byte);
    }
  }
  return result;
}

/// In terminal columns, of which a Chinese character takes two.
std::size_t width(const std::string& text) {
  static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = ::uselocale(utf8);
  std::wstring wide(text.size() + 1, 0);
  const bool decoded = std::mbstowcs(wide.data(), text.c_str(), wide.size()) != static_cast<std::size_t>(-1);
  const int columns = decoded ? ::wcswidth(wide.c_str(), wide.size()) : -1;
  ::uselocale(previous);
  return columns < 0 ? text.size() : static_cast<std::size_t>(columns);
}

}  // namespace

std::string printable(std::string_view text) { return escaped(text, ""); }

std::string printableLines(std::string_view text) { return escaped(text, "\n\t"); }

std::string grouped(std::uint64_t number) {
  return number < 1000 ? std::to_string(number) : fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

void confirm(const Invocation& invocation, const std::string& question) {
  if (invocation.has(yesOption.name)) return;
  if (::isatty(STDIN_FILENO) == 0) {
    throw std::runtime_error(question + " There is no terminal to ask on: add --yes to confirm");
  }
  std::cerr << printable(question) << " [y/N] ";
  std::string answer;
  std::getline(std::cin, answer);
  if (answer != "y" && answer != "Y" && answer != "yes") throw std::runtime_error("cancelled; nothing was changed");
}

Progress::Progress(std::string label)
    : label_(printable(label)),
      onTerminal_(::isatty(STDERR_FILENO) != 0),
      start_(std::chrono::steady_clock::now()),
      next_(start_ + 500ms) {}

void Progress::update(std::uint64_t done, std::uint64_t total) {
  if (!isDue()) return;
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start_;
  const auto rate = static_cast<std::uint64_t>(static_cast<double>(done) / taken.count());
  show(fmt::format("{} {}{} ({}/s)", label_, grouped(done), total == 0 ? "" : " of " + grouped(total), grouped(rate)));
}

void Progress::tick() {
  if (!isDue()) return;
  const auto taken = std::chrono::ceil<std::chrono::seconds>(std::chrono::steady_clock::now() - start_);
  show(fmt::format("{} ({})", label_, config::formatDuration(taken)));
}

void Progress::erase() {
  if (shown_) show("");
}

bool Progress::isDue() {
  if (!onTerminal_) return false;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_) return false;
  next_ = now + 100ms;
  return true;
}

void Progress::show(const std::string& text) {
  std::cerr << "\r" + text + "\x1b[K";
  shown_ = !text.empty();
}

void Table::add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::toString() const {
  std::vector<std::size_t> widths(rows_.front().size());
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths.at(column) = std::max(widths.at(column), width(row[column]));
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text.append(row[column]).append(widths[column] - width(row[column]) + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace roost::cli
