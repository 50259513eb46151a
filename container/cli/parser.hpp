// Turns the command line into a call of one command.
#pragma once

#include "cli/command.hpp"

namespace roost::cli {

inline constexpr std::string_view programSummary = "A message-driven component container for C++";
inline constexpr Option homeOption{"--home", "DIR", "The home folder (default: ROOST_HOME, else the current folder)"};

/// Returns the exit status, which is 2 for a command line that does not parse.
int dispatch(const Commands& commands, int count, char** arguments);

}  // namespace roost::cli
