// The state of one handler and group as its calls see it: what the broker held, plus the calls committed since.
// One thread at a time.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace roost::host {

class GroupState {
 public:
  /// Replaces the contents with an encoded map. Throws FormatError.
  void load(std::string_view map);

  /// An encoded Value, or empty.
  std::string_view get(std::string_view key) const;

  /// These last only if `commit` follows.
  void set(std::string_view key, std::string_view value);
  void erase(std::string_view key);
  void clear();

  void commit() { undo_.clear(); }
  void rollBack();

 private:
  std::map<std::string, std::string, std::less<>> values_;
  std::vector<std::pair<std::string, std::string>> undo_;  // each changed key with its earlier value, or empty
};

}  // namespace roost::host
