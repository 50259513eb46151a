#include "runtime/state_copies.hpp"

#include "ipc/ring.hpp"

namespace roost::runtime {
namespace {

constexpr std::size_t worthKeepingBytes = 4 << 10;
constexpr std::size_t mostKept = 32;

}  // namespace

StateCopies::Number StateCopies::open(std::string_view group, Number& shortcut, const Feed& feed,
                                      std::optional<std::string_view>& state) {
  Number number = shortcut != 0 && copies_[shortcut].group == group ? shortcut : find(group, feed);
  if (number == 0) {
    number = create(group);
    state_.clear();
    ipc::trim(state_);
    feed.readState(group, state_);
    state = state_;
    Copy& copy = copies_[number];
    copy.worthKeeping = state_.size() >= worthKeepingBytes;
    if (shortcut == 0 && !copy.worthKeeping) {
      shortcut = number;
    } else {
      byGroup_.emplace(copy.group, number);
    }
  }
  Copy& copy = copies_[number];
  ++copy.outstanding;
  ++copy.holders;
  return number;
}

StateCopies::Number StateCopies::find(std::string_view group, const Feed& feed) {
  const auto found = byGroup_.empty() ? byGroup_.end() : byGroup_.find(group);
  if (found == byGroup_.end()) return 0;
  const Number number = found->second;
  Copy& copy = copies_[number];
  if (copy.outstanding != 0) return number;
  if (copy.keptVersion != feed.stateVersion(group)) {
    stopKeeping(number);
    return 0;
  }
  std::erase(kept_, number);
  --copy.holders;
  return number;
}

StateCopies::Number StateCopies::create(std::string_view group) {
  if (free_.empty()) {
    free_.push_back(static_cast<Number>(copies_.size()));
    copies_.emplace_back();
  }
  const Number number = free_.back();
  free_.pop_back();
  copies_[number].group = group;
  return number;
}

void StateCopies::close(Number number, Number& shortcut, const Feed* feed) {
  Copy& copy = copies_[number];
  if (feed == nullptr) copy.worthKeeping = false;
  if (--copy.outstanding != 0) return;
  if (shortcut == number) {
    shortcut = 0;
  } else if (!copy.worthKeeping) {
    byGroup_.erase(copy.group);
  } else {
    copy.keptVersion = feed->stateVersion(copy.group);
    ++copy.holders;
    kept_.push_back(number);
    if (kept_.size() > mostKept) stopKeeping(kept_.front());
  }
}

void StateCopies::stopKeeping(Number number) {
  std::erase(kept_, number);
  byGroup_.erase(copies_[number].group);
  release(number);
}

}  // namespace roost::runtime
