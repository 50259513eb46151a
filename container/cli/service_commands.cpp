// Running the container, and who may use it.
#include "admin/crypto.hpp"
#include "admin/users.hpp"
#include "cli/admin_client.hpp"
#include "cli/terminal.hpp"
#include "deployment/deployer.hpp"
#include "server/home_lock.hpp"
#include "server/server.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <termios.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <iostream>

namespace roost::cli {
namespace {

namespace json = boost::json;

constexpr std::array<std::string_view, 3> patternRights{"send", "receive", "admin"};

int run(const Invocation& invocation) {
  server::run(invocation.home());
  return 0;
}

int console(const Invocation& invocation) {
  const json::value link = AdminClient(invocation.home()).post("/api/console/link");
  fmt::print("{}\n", link.at("url").as_string().c_str());
  return 0;
}

std::string readLine() {
  std::string line;
  std::getline(std::cin, line);
  if (line.starts_with("\uFEFF")) line.erase(0, 3);
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

std::string askUnseen(std::string_view prompt, const termios& usual) {
  termios silent = usual;
  silent.c_lflag = (silent.c_lflag & ~tcflag_t{ECHO}) | ECHONL;
  ::tcsetattr(STDIN_FILENO, TCSANOW, &silent);
  std::cerr << prompt;
  std::string line = readLine();
  ::tcsetattr(STDIN_FILENO, TCSANOW, &usual);
  return line;
}

/// Never from the command line, which other users can read.
std::string readPasswordHash() {
  termios terminal{};
  const bool typed = ::tcgetattr(STDIN_FILENO, &terminal) == 0;
  const std::string password = typed ? askUnseen("Password: ", terminal) : readLine();
  if (password.empty()) throw std::runtime_error("the password is empty: type one, or give it on standard input");
  if (password.size() > admin::maxPasswordBytes) {
    throw std::runtime_error(fmt::format("a password has at most {} bytes", admin::maxPasswordBytes));
  }
  if (typed && askUnseen("Again: ", terminal) != password) throw std::runtime_error("the passwords differ");
  return admin::hashPassword(password);
}

/// Files that root made in the service's home would lock the service out.
void actAsOwnerOf(const std::filesystem::path& home) {
  struct stat owner{};
  if (::geteuid() != 0 || (::stat((home / "data").c_str(), &owner) != 0 && ::stat(home.c_str(), &owner) != 0)) return;
  if (::setegid(owner.st_gid) != 0 || ::seteuid(owner.st_uid) != 0)
    platform::throwErrno("cannot become the home's owner");
}

/// Through the container if it runs, so that the change takes effect at once; otherwise in the file.
void changeUser(const Invocation& invocation, const std::string& verb, json::object change) {
  change["name"] = invocation.text("NAME");
  try {
    AdminClient(invocation.home()).post("/api/users/" + verb, change);
  } catch (const NotRunning&) {
    deployment::checkDeployFolder(invocation.home());
    actAsOwnerOf(invocation.home());
    const platform::FileDescriptor lock = server::lockHome(invocation.home());
    admin::Users(invocation.home()).change(verb, admin::Parameters::fromJson(json::serialize(change)));
  }
}

json::object rightsOf(const Invocation& invocation) {
  json::object rights{{"all", invocation.has("--all")}, {"monitor", invocation.has("--monitor")}};
  bool named = invocation.has("--all") || invocation.has("--monitor");
  for (const std::string_view right : patternRights) {
    const std::vector<std::string> patterns = invocation.list("--" + std::string(right));
    rights[right] = json::array(patterns.begin(), patterns.end());
    named = named || !patterns.empty();
  }
  if (!named) rights["send"] = rights["receive"] = json::array{">"};
  return rights;
}

std::string describeRights(const json::object& user) {
  if (user.at("all").as_bool()) return "all";
  std::string text = user.at("monitor").as_bool() ? "monitor" : "";
  for (const std::string_view right : patternRights) {
    const json::array& patterns = user.at(right).as_array();
    if (!patterns.empty()) text.append(text.empty() ? "" : "; ").append(right);
    for (const json::value& pattern : patterns) text.append(" ").append(pattern.as_string());
  }
  return text;
}

int setRights(const Invocation& invocation, const std::string& verb, json::object change) {
  const json::object rights = rightsOf(invocation);
  change.insert(rights.begin(), rights.end());
  changeUser(invocation, verb, change);
  fmt::print("{} has the rights: {}\n", printable(invocation.text("NAME")), printable(describeRights(rights)));
  return 0;
}

int addUser(const Invocation& invocation) {
  return setRights(invocation, "add", {{"password_hash", readPasswordHash()}});
}

int grant(const Invocation& invocation) { return setRights(invocation, "grant", {}); }

int changePassword(const Invocation& invocation) {
  changeUser(invocation, "passwd", {{"password_hash", readPasswordHash()}});
  fmt::print("changed the password of {}\n", printable(invocation.text("NAME")));
  return 0;
}

int removeUser(const Invocation& invocation) {
  changeUser(invocation, "remove", {});
  fmt::print("removed {}\n", printable(invocation.text("NAME")));
  return 0;
}

json::value fetchUsers(const std::filesystem::path& home) {
  try {
    return AdminClient(home).get("/api/users");
  } catch (const NotRunning&) {
    deployment::checkDeployFolder(home);
    return json::parse(admin::Users(home).list().text());
  }
}

int listUsers(const Invocation& invocation) {
  const json::value answer = fetchUsers(invocation.home());
  Table table({"USER", "RIGHTS"});
  for (const json::value& user : answer.at("users").as_array()) {
    table.add({std::string(user.at("name").as_string()), describeRights(user.as_object())});
  }
  if (invocation.has("--json")) {
    fmt::print("{}\n", json::serialize(answer));
  } else {
    fmt::print("{}", table.empty() ? "no users; add one with: roost user add NAME\n" : table.toString());
  }
  return 0;
}

}  // namespace

Commands serviceCommands() {
  const Option name{.name = "NAME", .help = "The user's name", .required = true};
  const std::vector<Option> nameAndRights{
      name,
      {.name = "--send", .value = "PATTERN", .help = "May send to these destinations", .repeated = true},
      {.name = "--receive", .value = "PATTERN", .help = "May receive from and browse these", .repeated = true},
      {.name = "--admin",
       .value = "PATTERN",
       .help = "May see, purge and replay these, and pause their handlers",
       .repeated = true},
      {.name = "--monitor", .help = "May read all of status and metrics"},
      {.name = "--all", .help = "Has every right"}};
  return {
      {"run",
       "Run the container in the foreground; SIGTERM drains and stops it, SIGHUP reloads roost.toml",
       {},
       {"roost run --home /var/lib/roost"},
       run},
      {"console", "Print a one-time login link to the web console", {}, {"xdg-open \"$(roost console)\""}, console},
      {"user", "Manage who may log in to the listeners"},
      {"user add",
       "Add a user, asking for the password; with no rights named, one who may send and receive anywhere",
       nameAndRights,
       {"roost user add ada --all", "roost user add shop --send orders --receive 'topic://prices.>' < password.txt"},
       addUser},
      {"user grant",
       "Replace a user's rights, ending their connections",
       nameAndRights,
       {"roost user grant shop --send 'orders.>'"},
       grant},
      {"user passwd",
       "Change a user's password, ending their connections",
       {name},
       {"roost user passwd ada"},
       changePassword},
      {"user remove", "Remove a user, ending their connections", {name}, {"roost user remove shop"}, removeUser},
      {"user list", "List the users and their rights", {jsonOption}, {"roost user list"}, listUsers}};
}

}  // namespace roost::cli
