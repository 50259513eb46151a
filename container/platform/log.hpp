// The container's log, for any thread. Each call is one line whatever its text holds.
#pragma once

#include <fmt/core.h>

#include <string_view>

namespace roost::log {

enum class Level { Debug, Info, Warning, Error };
enum class Format { Text, Json };

/// What a line is about. Empty members are left out.
struct Subject {
  std::string_view library;
  std::string_view handler;
  std::string_view messageId;
  std::string_view traceparent;
  std::string_view user;
};

void write(Level level, const Subject& subject, std::string_view text);

/// Until it is called, lines are text, from Info up. They go to standard error.
void configure(Format format, Level threshold);

/// Records an administrative action, whatever the threshold.
void audit(std::string_view user, std::string_view action);

template <class... Arguments>
void info(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::Info, {}, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
void warning(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::Warning, {}, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
void error(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::Error, {}, fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace roost::log
