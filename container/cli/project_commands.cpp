// `roost new`: writes a handler project that builds, passes its test and deploys.
#include "cli/command.hpp"
#include "cli/project_files.hpp"
#include "cli/terminal.hpp"
#include "platform/files.hpp"

#include <algorithm>
#include <cctype>
#include <cstdio>

namespace roost::cli {
namespace {

namespace fs = std::filesystem;

/// The name is that of a file, a CMake target, a handler and a queue at once.
void checkName(const std::string& name) {
  const auto allowed = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == '-'; };
  if (name.empty() || name.size() > 64 || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      !std::ranges::all_of(name, allowed)) {
    throw std::invalid_argument("\"" + printable(name) +
                                "\" cannot name a project: use a letter, then up to 63 letters, digits, _ and -");
  }
  constexpr std::array reserved{"all", "clean", "help", "install", "package", "test", "edit_cache", "rebuild_cache"};
  if (std::ranges::contains(reserved, name) || name.starts_with("roost_")) {
    throw std::invalid_argument("\"" + name + "\" is taken by a CMake target; choose another name");
  }
}

/// "order-desk" gives "OrderDeskHandler".
std::string className(std::string_view name) {
  std::string result;
  bool startsWord = true;
  for (const unsigned char letter : name) {
    if (std::isalnum(letter) != 0) result += static_cast<char>(startsWord ? std::toupper(letter) : letter);
    startsWord = std::isalnum(letter) == 0;
  }
  return result + "Handler";
}

std::string quotedForCMake(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || letter == '$') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

/// Replaces each @KEY@.
std::string expand(std::string_view text, const std::map<std::string_view, std::string>& values) {
  std::string result;
  for (std::size_t start = 0; (start = text.find('@')) != std::string_view::npos;) {
    const std::size_t end = text.find('@', start + 1);
    result.append(text.substr(0, start)).append(values.at(text.substr(start + 1, end - start - 1)));
    text.remove_prefix(end + 1);
  }
  return result.append(text);
}

int createProject(const Invocation& invocation) {
  fs::path folder = invocation.text("NAME");
  if (!folder.has_filename()) folder = folder.parent_path();
  const std::string name = folder.filename();
  checkName(name);
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    throw std::runtime_error(printable(folder.string()) + " already exists; choose another name");
  }

  const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  const std::map<std::string_view, std::string> values{{"NAME", name},
                                                       {"CLASS", className(name)},
                                                       {"PREFIX", quotedForCMake(prefix.string())},
                                                       {"GIT", quotedForCMake(invocation.text("--git"))},
                                                       {"TAG", quotedForCMake(invocation.text("--tag", "HEAD"))}};
  fs::create_directories(folder);
  for (const ProjectFile& file : projectFiles) {
    platform::replaceFile(folder / expand(file.name, values), expand(file.text, values));
  }
  std::printf("Created %s. Next, in that folder:\n\n%s", printable(folder.string()).c_str(),
              expand(projectSteps, values).c_str());
  return 0;
}

}  // namespace

Commands projectCommands() {
  return {{.name = "new",
           .summary = "Write a handler project: source, test, CMake file and descriptor",
           .options = {{"NAME", "", "The folder to create; its last part names the handler", true},
                       {"--git", "URL", "Fetch Roost's SDK from this repository instead of using the installed one"},
                       {"--tag", "TAG", "The tag or commit to fetch (default: HEAD)"}},
           .examples = {"roost new greeter", "roost new greeter --git file:///srv/git/roost.git"},
           .run = createProject}};
}

}  // namespace roost::cli
