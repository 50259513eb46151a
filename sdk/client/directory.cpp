#include <roost/client/directory.hpp>

#include <toml++/toml.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

namespace roost::client {
namespace {

[[noreturn]] void refuse(const toml::source_region& place, const std::string& why) {
  const std::string line = place.begin.line == 0 ? "" : ":" + std::to_string(place.begin.line);
  throw std::runtime_error((place.path ? *place.path : "") + line + ": " + why);
}

const toml::table& tableOf(const toml::key& key, const toml::node& node) {
  if (!node.is_table()) refuse(node.source(), "\"" + std::string(key.str()) + "\" must be a table");
  return *node.as_table();
}

std::string textOf(const toml::key& key, const toml::node& node) {
  if (!node.is_string()) refuse(node.source(), "\"" + std::string(key.str()) + "\" must be a string");
  return node.as_string()->get();
}

[[noreturn]] void refuseKey(const toml::key& key, const std::string& known) {
  refuse(key.source(), "unknown key \"" + std::string(key.str()) + "\"; the keys here are " + known);
}

using Password = std::function<std::string()>;

std::string readPasswordFile(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw std::runtime_error("cannot read a password from " + path.string());
  if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

Password passwordOf(const toml::node& node, const std::filesystem::path& folder) {
  if (const auto literal = node.value_exact<std::string>()) return [=] { return *literal; };
  if (node.is_table() && node.as_table()->size() == 1) {
    if (const auto file = (*node.as_table())["file"].value_exact<std::string>()) {
      return [path = folder / *file] { return readPasswordFile(path); };
    }
    if (const auto name = (*node.as_table())["env"].value_exact<std::string>()) {
      return [=]() -> std::string {
        if (const char* const value = std::getenv(name->c_str())) return value;
        throw std::runtime_error("the environment variable " + *name + " is not set");
      };
    }
  }
  refuse(node.source(), R"(a password is a string, { file = "PATH" } or { env = "NAME" })");
}

struct FactoryEntry {
  std::string url;
  ConnectionOptions options;
  Password password = [] { return std::string(); };
};

FactoryEntry readFactory(const toml::table& table, const std::filesystem::path& folder) {
  FactoryEntry entry;
  for (const auto& [key, node] : table) {
    if (key == "url") {
      entry.url = textOf(key, node);
    } else if (key == "user") {
      entry.options.user = textOf(key, node);
    } else if (key == "password") {
      entry.password = passwordOf(node, folder);
    } else if (key == "client_id") {
      entry.options.clientId = textOf(key, node);
    } else if (key == "ca_file") {
      entry.options.tls.caFile = folder / textOf(key, node);
    } else if (key == "certificate_file") {
      entry.options.tls.certificateFile = folder / textOf(key, node);
    } else if (key == "key_file") {
      entry.options.tls.keyFile = folder / textOf(key, node);
    } else {
      refuseKey(key, "url, user, password, client_id, ca_file, certificate_file and key_file");
    }
  }
  if (!table.contains("url")) refuse(table.source(), "a factory needs a url");
  try {
    const ConnectionFactory checked(entry.url);
  } catch (const std::invalid_argument& error) {
    refuse(table.get("url")->source(), error.what());
  }
  return entry;
}

Destination readDestination(const toml::key& key, const toml::node& node) {
  try {
    return Destination::parse(textOf(key, node));
  } catch (const std::invalid_argument& error) {
    refuse(node.source(), error.what());
  }
}

template <class Entry>
using Named = std::map<std::string, Entry, std::less<>>;

template <class Entry>
const Entry& lookUp(const Named<Entry>& entries, std::string_view name, std::string_view lack) {
  if (const auto found = entries.find(name); found != entries.end()) return found->second;
  std::string names;
  for (const auto& entry : entries) names += (names.empty() ? "; it has " : ", ") + entry.first;
  throw std::out_of_range(std::string(lack) + " \"" + std::string(name) + "\"" + names);
}

}  // namespace

struct Directory::Entries {
  std::string path;
  Named<FactoryEntry> factories;
  Named<Destination> destinations;
};

Directory::Directory(const std::string& path) {
  toml::table file;
  try {
    file = toml::parse_file(path);
  } catch (const toml::parse_error& error) {
    refuse(error.source(), std::string(error.description()));
  }
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  Entries entries{path};
  for (const auto& [section, members] : file) {
    if (section != "factory" && section != "destinations") refuseKey(section, "factory and destinations");
    for (const auto& [name, node] : tableOf(section, members)) {
      if (section == "factory") {
        entries.factories.emplace(name.str(), readFactory(tableOf(name, node), folder));
      } else {
        entries.destinations.emplace(name.str(), readDestination(name, node));
      }
    }
  }
  entries_ = std::make_shared<const Entries>(std::move(entries));
}

ConnectionFactory Directory::connectionFactory(std::string_view name) const {
  const FactoryEntry& entry = lookUp(entries_->factories, name, entries_->path + " has no factory");
  ConnectionOptions options = entry.options;
  options.password = entry.password();
  return ConnectionFactory(entry.url, std::move(options));
}

Destination Directory::destination(std::string_view name) const {
  return lookUp(entries_->destinations, name, entries_->path + " has no destination");
}

}  // namespace roost::client
