#include "cli/parser.hpp"

#include "config/section.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace roost::cli {
namespace {

constexpr int usageError = 2;

void addOption(CLI::App& app, const Option& option, Invocation::Values& values) {
  const std::string name(option.name);
  const std::string help(option.help);
  const std::string_view key = option.name;
  if (!option.isPositional() && option.value.empty()) {
    app.add_flag_callback(name, [&values, key] { values[key]; }, help);
    return;
  }
  const auto keep = [&values, key](const CLI::results_t& results) {
    values[key] = results;
    return true;
  };
  CLI::Option* added = app.add_option(name, CLI::callback_t(keep), help);
  added->type_name(std::string(option.value))->required(option.required);
  if (!option.repeated) return;
  added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (option.isPositional()) added->expected(1, -1)->allow_extra_args();
}

CLI::App* addCommand(CLI::App& program, const Command& command, Invocation::Values& values) {
  const std::size_t space = command.name.find(' ');
  CLI::App* parent = &program;
  if (space != std::string_view::npos) parent = program.get_subcommand(std::string(command.name.substr(0, space)));
  CLI::App* app = parent->add_subcommand(std::string(command.name.substr(space + 1)), std::string(command.summary));
  app->group(command.hidden ? "" : "Commands");
  for (const Option& option : command.options) addOption(*app, option, values);
  addOption(*app, homeOption, values);
  std::string footer = command.examples.empty() ? "" : "Examples:";
  for (const std::string_view example : command.examples) footer.append("\n  ").append(example);
  app->footer(footer);
  app->require_subcommand(0, 1);
  return app;
}

/// Empty unless what `app` could not parse stands where one of its commands should.
std::string unknownCommand(CLI::App& app) {
  if (const auto chosen = app.get_subcommands(); !chosen.empty()) return unknownCommand(*chosen.front());
  std::vector<std::string_view> known;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (!command->get_group().empty()) known.push_back(command->get_name());
  }
  const std::vector<std::string> words = app.remaining();
  if (known.empty() || words.empty() || words.front().starts_with('-')) return {};
  return "there is no command \"" + words.front() + '"' + config::suggestion(words.front(), known);
}

}  // namespace

int dispatch(const Commands& commands, int count, char** arguments) {
  Invocation::Values values;
  CLI::App program(std::string(programSummary), "roost");
  program.set_version_flag("--version", "roost " ROOST_VERSION);
  program.get_formatter()->label("SUBCOMMAND", "COMMAND");
  addOption(program, homeOption, values);
  std::vector<CLI::App*> apps;
  apps.reserve(commands.size());
  for (const Command& command : commands) apps.push_back(addCommand(program, command, values));
  program.require_subcommand(0, 1);
  program.footer("`roost COMMAND --help` describes a command, with examples.");

  try {
    program.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    const std::string unknown = unknownCommand(program);
    if (unknown.empty()) return program.exit(error) == 0 ? 0 : usageError;
    std::cerr << "roost: " << unknown << '\n';
    return usageError;
  }
  // A group comes before its commands, so the last that matched is the one meant.
  for (std::size_t index = commands.size(); index-- > 0;) {
    if (!apps[index]->parsed()) continue;
    if (commands[index].run == nullptr) break;
    return commands[index].run(Invocation(std::move(values)));
  }
  std::cerr << program.help();
  return usageError;
}

}  // namespace roost::cli
