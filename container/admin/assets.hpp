// The files of console/, which embed.cmake builds into the program.
#pragma once

#include <span>
#include <string_view>

namespace roost::admin {

struct Asset {
  std::string_view path;  // "/app.js", or "/" for the page
  std::string_view contents;
};

std::span<const Asset> consoleAssets();

}  // namespace roost::admin
