#include "platform/log.hpp"

#include "platform/clock.hpp"

#include <fmt/format.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>
#include <ctime>

namespace roost::log {
namespace {

constexpr std::array<std::string_view, 4> levelNames{"debug", "info", "warning", "error"};

struct Output {
  Output() { logger.set_pattern("%v"); }

  spdlog::logger logger{"roost", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  std::atomic<Format> format = Format::Text;
  std::atomic<Level> threshold = Level::Info;
};

Output& output() {
  static Output instance;
  return instance;
}

bool isControl(std::uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029;
}

/// Escapes as JSON does, so that no text can end the line or steer a terminal. Bytes that are not UTF-8 are replaced.
void appendEscaped(std::string& line, std::string_view text, bool quoted) {
  fmt::detail::for_each_codepoint(text, [&](std::uint32_t code, fmt::string_view bytes) {
    if (code == fmt::detail::invalid_code_point) {
      line += "\uFFFD";
    } else if (code == '\n') {
      line += "\\n";
    } else if (code == '\t') {
      line += "\\t";
    } else if (isControl(code)) {
      fmt::format_to(std::back_inserter(line), "\\u{:04x}", code);
    } else {
      if (quoted && (code == '"' || code == '\\')) line += '\\';
      line.append(bytes.data(), bytes.size());
    }
    return true;
  });
}

void appendQuoted(std::string& line, std::string_view text) {
  line += '"';
  appendEscaped(line, text, true);
  line += '"';
}

std::string timeText() {
  const std::int64_t milliseconds = platform::wallTime().time_since_epoch().count();
  const std::time_t seconds = milliseconds / 1000;
  std::tm parts{};
  ::gmtime_r(&seconds, &parts);
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday,
                     parts.tm_hour, parts.tm_min, parts.tm_sec, milliseconds % 1000);
}

std::array<std::pair<std::string_view, std::string_view>, 5> fields(const Subject& subject) {
  return {{{"library", subject.library},
           {"handler", subject.handler},
           {"message_id", subject.messageId},
           {"traceparent", subject.traceparent},
           {"user", subject.user}}};
}

std::string textLine(std::string_view level, const Subject& subject, std::string_view text) {
  std::string line = fmt::format("{} {:7} ", timeText(), level);
  appendEscaped(line, text, false);
  for (const auto& [name, value] : fields(subject)) {
    if (value.empty()) continue;
    fmt::format_to(std::back_inserter(line), " {}=", name);
    if (value.find_first_of(" \"=\\") == std::string_view::npos) {
      appendEscaped(line, value, false);
    } else {
      appendQuoted(line, value);
    }
  }
  return line;
}

std::string jsonLine(std::string_view level, const Subject& subject, std::string_view text) {
  std::string line = fmt::format(R"({{"time":"{}","level":"{}","text":)", timeText(), level);
  appendQuoted(line, text);
  for (const auto& [name, value] : fields(subject)) {
    if (value.empty()) continue;
    fmt::format_to(std::back_inserter(line), R"(,"{}":)", name);
    appendQuoted(line, value);
  }
  return line += '}';
}

void emit(std::string_view level, const Subject& subject, std::string_view text) {
  const std::string line = (output().format == Format::Json ? jsonLine : textLine)(level, subject, text);
  output().logger.log(spdlog::level::info, spdlog::string_view_t(line));
}

}  // namespace

void configure(Format format, Level threshold) {
  output().format = format;
  output().threshold = threshold;
}

void write(Level level, const Subject& subject, std::string_view text) {
  if (level >= output().threshold) emit(levelNames.at(static_cast<std::size_t>(level)), subject, text);
}

void audit(std::string_view user, std::string_view action) { emit("audit", {.user = user}, action); }

}  // namespace roost::log
