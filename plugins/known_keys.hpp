// Makes a misspelt setting fail the deployment rather than be ignored.
#pragma once

#include <roost/context.hpp>

#include <algorithm>

inline void requireKnownKeys(const roost::MapView& table, std::initializer_list<std::string_view> known) {
  for (const roost::Field& field : table) {
    if (std::ranges::contains(known, field.name)) continue;
    std::string text = "unknown setting \"" + std::string(field.name) + "\"; the settings here are:";
    for (const std::string_view key : known) text.append(" ").append(key);
    throw roost::SettingError(text);
  }
}
