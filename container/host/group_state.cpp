#include "host/group_state.hpp"

#include <roost/value.hpp>

namespace roost::host {

void GroupState::load(std::string_view map) {
  undo_.clear();
  // A handler's groups mostly have the same keys, so the previous one's nodes are used again while they match.
  auto unused = values_.begin();
  while (!map.empty()) {
    const std::string_view key = detail::take(map, detail::take<std::uint16_t>(map));
    const std::string_view fromValue = map;
    Value::decode(map);
    const std::string_view value = fromValue.substr(0, fromValue.size() - map.size());
    if (unused != values_.end() && unused->first == key && unused->second.size() == value.size()) {
      unused++->second = value;
    } else {
      unused = values_.erase(unused, values_.end());
      values_.emplace_hint(unused, key, value);
    }
  }
  values_.erase(unused, values_.end());
}

std::string_view GroupState::get(std::string_view key) const {
  const auto found = values_.find(key);
  return found != values_.end() ? found->second : std::string_view();
}

void GroupState::set(std::string_view key, std::string_view value) {
  std::pair<std::string, std::string> change(key, value);  // copied first: both may point into the state
  change.second.swap(values_[change.first]);
  undo_.push_back(std::move(change));
}

void GroupState::erase(std::string_view key) {
  const auto found = values_.find(key);
  if (found == values_.end()) return;
  undo_.emplace_back(key, std::move(found->second));
  values_.erase(found);
}

void GroupState::clear() {
  for (auto& [key, value] : values_) undo_.emplace_back(key, std::move(value));
  values_.clear();
}

void GroupState::rollBack() {
  for (; !undo_.empty(); undo_.pop_back()) {
    auto& [key, value] = undo_.back();
    if (value.empty()) {
      values_.erase(key);
    } else {
      values_[key] = std::move(value);
    }
  }
}

}  // namespace roost::host
