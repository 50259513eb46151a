// Writes the man page and the bash completion from the command table, so that neither can drift from it.
#include "cli/parser.hpp"

#include <fmt/core.h>

namespace roost::cli {
namespace {

Commands visibleCommands() {
  Commands commands = allCommands();
  std::erase_if(commands, [](const Command& command) { return command.hidden; });
  return commands;
}

std::string roff(std::string_view text) {
  std::string escaped = "\\&";  // so that a leading dot is not a request
  for (const char letter : text) {
    switch (letter) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '`': escaped += "\\(ga"; break;
      default: escaped += letter;
    }
  }
  return escaped;
}

void printOption(const Option& option) {
  fmt::print(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(option.name), roff(option.value), roff(option.help));
}

void printCommand(const Command& command) {
  std::string usage = fmt::format("roost {}", command.name);
  for (const Option& option : command.options) {
    if (option.isPositional()) usage += fmt::format(fmt::runtime(option.required ? " {}" : " [{}]"), option.name);
  }
  fmt::print(".SS {}\n{}.\n", roff(usage), roff(command.summary));
  for (const Option& option : command.options) printOption(option);
  fmt::print(".PP\n.EX\n");
  for (const std::string_view example : command.examples) fmt::print("{}\n", roff(example));
  fmt::print(".EE\n");
}

int printManual(const Invocation&) {
  fmt::print(R"(.TH ROOST 1 "" "Roost" "User Commands"
.SH NAME
roost \- {}
.SH SYNOPSIS
\fBroost\fR [\fB\-\-home\fR \fIDIR\fR] \fICOMMAND\fR [\fIOPTION\fR]...
.SH DESCRIPTION
Roost loads the shared libraries in a home's deploy folder, feeds their handlers from the queues and topics of its
broker, and makes each call one transaction.
\fBroost run\fR is the container; the other commands find it through the home.
.SH OPTIONS
)",
             roff(programSummary));
  printOption(homeOption);
  fmt::print(".SH COMMANDS\n");
  for (const Command& command : visibleCommands()) {
    if (command.run != nullptr) printCommand(command);
  }
  fmt::print(R"(.SH FILES
.TP
\fIHOME\fR/roost.toml
The optional configuration.
.TP
\fIHOME\fR/deploy/
The libraries, each with an optional descriptor (NAME.toml) and private dependencies (NAME.libs/).
.TP
\fIHOME\fR/data/
Messages, state and kept versions.
.TP
\fIHOME\fR/roost.sock
The socket through which the commands reach the container.
.SH EXIT STATUS
0 for success, 1 for a failure, and 2 for a command line that does not parse.
.SH SEE ALSO
The manual in /usr/share/doc/roost/, starting with operating.md.
)");
  return 0;
}

int printCompletion(const Invocation&) {
  std::map<std::string_view, std::string> children;
  std::string options;
  for (const Command& command : visibleCommands()) {
    const std::size_t space = command.name.find(' ');
    children[space == std::string_view::npos ? "" : command.name.substr(0, space)] +=
        fmt::format("{} ", command.name.substr(space + 1));
    options += fmt::format("\n    [\" {}\"]=\"", command.name);
    for (const Option& option : command.options) {
      if (!option.isPositional()) options += fmt::format("{} ", option.name);
    }
    options += '"';
  }
  std::string commands;
  for (const auto& [group, names] : children) {
    commands += fmt::format("\n    [\" {}\"]=\"{}\"", group, names);
  }
  fmt::print(R"sh(# bash completion for roost; `roost completion` writes it.
_roost() {{
  local -A commands=({}
  )
  local -A options=(
    [" "]="--version"{}
  )
  local current=${{COMP_WORDS[COMP_CWORD]}} chosen=" " word
  [[ ${{COMP_WORDS[COMP_CWORD - 1]}} == --home ]] && return
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    [[ $word && " ${{commands[$chosen]-}}" == *" $word "* ]] && chosen="${{chosen% }} $word"
  done
  if [[ $current == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "${{options[$chosen]-}} --home --help" -- "$current")
  else
    mapfile -t COMPREPLY < <(compgen -W "${{commands[$chosen]-}}" -- "$current")
  fi
}}
complete -o default -F _roost roost
)sh",
             commands, options);
  return 0;
}

}  // namespace

Commands manualCommands() {
  return {{"manual", "Print the man page", {}, {"roost manual | man -l -"}, printManual, true},
          {"completion", "Print the bash completion script", {}, {"source <(roost completion)"}, printCompletion}};
}

}  // namespace roost::cli
