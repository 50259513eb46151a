// Finds what would stop a home from running as configured, without starting it or writing to it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace roost::cli {

struct HomeCheck {
  std::vector<std::string> faults;
  std::vector<std::string> warnings;
  std::size_t libraries = 0;
  std::size_t handlers = 0;
};

/// Loads each library in a throwaway worker, and constructs no handler.
HomeCheck checkHome(const std::filesystem::path& home);

}  // namespace roost::cli
