#include "platform/log.hpp"

#include <spdlog/spdlog.h>

namespace roost::log {

void write(Level level, const Subject& subject, std::string_view text) {
  const auto severity = static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level));
  spdlog::log(severity, "{:?} handler={:?} message={:?}", text, subject.handler, subject.messageId);
}

}  // namespace roost::log
