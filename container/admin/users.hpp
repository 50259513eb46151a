// The users of a home, kept in data/users.jsonl. Only the holder of the home's lock changes them. One thread at a time.
#pragma once

#include "admin/exchange.hpp"
#include "admin/json_text.hpp"

#include <filesystem>

namespace roost::admin {

struct User {
  std::string passwordHash;
  bool all = false;
  bool monitor = false;
  /// Destination patterns. One with no scheme covers queues and topics.
  std::vector<std::string> send;
  std::vector<std::string> receive;
  std::vector<std::string> admin;
};

class Users {
 public:
  static std::filesystem::path fileOf(const std::filesystem::path& home) { return home / "data" / "users.jsonl"; }

  /// Throws, naming the line, if the file is damaged.
  explicit Users(const std::filesystem::path& home);

  bool empty() const { return users_.empty(); }
  const User* find(std::string_view name) const;

  /// What an existing user may do.
  Caller caller(const std::string& name) const;

  /// `{"users": [...]}`, without the hashes.
  Json list() const;

  /// Carries out "add", "remove", "passwd" or "grant" with the parameters of that API call, and syncs the file. Throws
  /// ApiError, with nothing changed.
  void change(std::string_view verb, const Parameters& parameters);

 private:
  using Table = std::map<std::string, User, std::less<>>;

  std::filesystem::path file_;
  Table users_;
};

}  // namespace roost::admin
