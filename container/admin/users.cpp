#include "admin/users.hpp"

#include "admin/crypto.hpp"
#include "platform/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace roost::admin {
namespace {

constexpr std::size_t maxNameBytes = 128;

/// HTTP's Basic scheme cannot carry a colon in a name.
std::string readName(const Parameters& parameters) {
  std::string name = parameters.required("name");
  const auto isBarred = [](unsigned char byte) { return byte <= ' ' || byte == ':' || byte == 0x7f; };
  if (name.size() > maxNameBytes || std::ranges::any_of(name, isBarred)) {
    throw ApiError(400, fmt::format("a user's name has at most {} bytes, and no space or colon", maxNameBytes));
  }
  return name;
}

std::string readHash(const Parameters& parameters) {
  std::string hash = parameters.required("password_hash");
  if (!isPasswordHash(hash)) throw ApiError(400, "\"password_hash\" is not an Argon2id hash");
  return hash;
}

std::vector<std::string> readPatterns(const Parameters& parameters, std::string_view right) {
  std::vector<std::string> patterns = parameters.list(right);
  for (const std::string& pattern : patterns) {
    const Destination parsed = Destination::parse(pattern);
    if (parsed.name().empty() || parsed.isTemporary() || pattern.contains(',')) {
      throw ApiError(400, fmt::format("\"{}\" is not a pattern for a right: write one such as orders, orders.> or "
                                      "topic://prices.*",
                                      pattern));
    }
  }
  return patterns;
}

User readRights(const Parameters& parameters, std::string passwordHash) {
  return {.passwordHash = std::move(passwordHash),
          .all = parameters.flag("all"),
          .monitor = parameters.flag("monitor"),
          .send = readPatterns(parameters, "send"),
          .receive = readPatterns(parameters, "receive"),
          .admin = readPatterns(parameters, "admin")};
}

Json describe(const std::pair<const std::string, User>& entry) {
  const auto& [name, user] = entry;
  return Json::object({{"name", name},
                       {"all", user.all},
                       {"monitor", user.monitor},
                       {"send", Json::array(user.send)},
                       {"receive", Json::array(user.receive)},
                       {"admin", Json::array(user.admin)}});
}

std::vector<Destination> expand(const std::vector<std::string>& patterns) {
  std::vector<Destination> destinations;
  for (const std::string& pattern : patterns) {
    destinations.push_back(Destination::parse(pattern));
    if (destinations.back().name() == pattern) destinations.push_back(topic(pattern));
  }
  return destinations;
}

}  // namespace

Users::Users(const std::filesystem::path& home) : file_(fileOf(home)) {
  if (!std::filesystem::exists(file_)) return;
  std::istringstream lines(platform::readFile(file_));
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      const Parameters fields = Parameters::fromJson(line);
      users_[readName(fields)] = readRights(fields, readHash(fields));
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("{}:{}: {}", file_.string(), number, error.what()));
    }
  }
}

const User* Users::find(std::string_view name) const {
  const auto found = users_.find(name);
  return found == users_.end() ? nullptr : &found->second;
}

Caller Users::caller(const std::string& name) const {
  const User& user = users_.at(name);
  if (user.all) return {.user = name};
  return {name, broker::Rights{expand(user.send), expand(user.receive), expand(user.admin)}, user.monitor};
}

Json Users::list() const { return Json::object({{"users", Json::array(users_, describe)}}); }

void Users::change(std::string_view verb, const Parameters& parameters) {
  const std::string name = readName(parameters);
  if (users_.contains(name) == (verb == "add")) {
    if (verb == "add") throw ApiError(409, fmt::format("the user \"{}\" exists already", name));
    throw ApiError(404, fmt::format("there is no user \"{}\"", name));
  }
  Table changed = users_;
  if (verb == "add") changed[name] = readRights(parameters, readHash(parameters));
  if (verb == "grant") changed[name] = readRights(parameters, find(name)->passwordHash);
  if (verb == "passwd") changed[name].passwordHash = readHash(parameters);
  if (verb == "remove") changed.erase(name);

  std::string text;
  for (const auto& entry : changed) {
    text += describe(entry).add({{"password_hash", entry.second.passwordHash}}).text() + '\n';
  }
  try {
    platform::replaceFile(file_, text, 0600);
  } catch (const std::system_error& error) {
    throw ApiError(500, error.what());
  }
  users_ = std::move(changed);
}

}  // namespace roost::admin
