// Sends that found their destination full and whose sender waits for no answer. They wait here in order, destination
// by destination, while the connection's other frames go on. Broker thread only; private to this module.
#pragma once

#include "protocols/directory.hpp"
#include "protocols/outbox.hpp"

namespace roost::protocols {

class HeldSends {
 public:
  struct Send {
    std::string envelope;
    std::string notice;  // for the client, once it has gone
  };

  /// Returns false while there is no room for it.
  using Attempt = std::function<bool(const Send& send)>;

  explicit HeldSends(Directory& directory) : directory_(directory) {}
  HeldSends(const HeldSends&) = delete;
  HeldSends& operator=(const HeldSends&) = delete;
  ~HeldSends() { clear(); }

  bool empty() const { return lines_.empty(); }
  std::size_t count() const { return count_; }
  std::size_t bytes() const { return bytes_; }

  /// Why sends to this destination wait, if any do.
  const std::string* reasonFor(const roost_destination& destination) const {
    if (empty()) return nullptr;
    const auto line = lines_.find(Destination(destination));
    return line == lines_.end() ? nullptr : &line->second.reason;
  }

  void hold(const roost_destination& destination, std::string reason, Send send) {
    Line& line = lines_[Destination(destination)];
    line.reason = std::move(reason);
    ++count_;
    setBytes(bytes_ + sizeOf(send));
    line.sends.push_back(std::move(send));
  }

  void retry(const Attempt& attempt) {
    for (auto line = lines_.begin(); line != lines_.end();) {
      std::deque<Send>& sends = line->second.sends;
      for (; !sends.empty() && attempt(sends.front()); sends.pop_front()) {
        --count_;
        setBytes(bytes_ - sizeOf(sends.front()));
      }
      line = sends.empty() ? lines_.erase(line) : std::next(line);
    }
  }

  void clear() {
    lines_.clear();
    count_ = 0;
    setBytes(0);
  }

 private:
  struct Line {
    std::string reason;
    std::deque<Send> sends;
  };

  static std::size_t sizeOf(const Send& send) { return sizeof send + send.envelope.size() + send.notice.size(); }

  void setBytes(std::size_t bytes) {
    directory_.heldBytes += bytes - bytes_;
    bytes_ = bytes;
  }

  Directory& directory_;
  std::map<Destination, Line> lines_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace roost::protocols
