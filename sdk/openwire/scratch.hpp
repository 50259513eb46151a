// Reusable space for the few things that cannot be views into a frame. One thread at a time.
#pragma once

#include <forward_list>
#include <string>

namespace roost::openwire {

class Scratch {
 public:
  /// An empty string that stays where it is until `reset`.
  std::string& next() {
    if (spare_.empty()) return used_.emplace_front();
    used_.splice_after(used_.before_begin(), spare_, spare_.before_begin());
    return used_.front();
  }

  /// Keeps the strings' memory, unless one large message would pin it.
  void reset() {
    constexpr std::size_t keptBytes = 64 << 10;
    while (!used_.empty()) {
      if (used_.front().capacity() > keptBytes) {
        used_.pop_front();
      } else {
        used_.front().clear();
        spare_.splice_after(spare_.before_begin(), used_, used_.before_begin());
      }
    }
  }

 private:
  std::forward_list<std::string> used_;
  std::forward_list<std::string> spare_;
};

}  // namespace roost::openwire
