#include "protocols/outbox.hpp"

namespace roost::protocols {

void Outbox::reply(std::string_view bytes) {
  if (!awaited()) return notify(bytes);
  if (marks_.empty() || marks_.back().ticket != latest_) marks_.push_back({latest_, 0});
  marks_.back().bytes += bytes.size();
  waiting_.append(bytes);
}

void Outbox::notify(std::string_view bytes) {
  ready_.append(bytes);
  readyBacklogBytes_ += bytes.size();
}

void Outbox::release() {
  std::size_t bytes = 0;
  for (; !marks_.empty() && broker_.isDurable(marks_.front().ticket); marks_.pop_front()) bytes += marks_.front().bytes;
  notify(std::string_view(waiting_).substr(0, bytes));
  waiting_.erase(0, bytes);
}

std::optional<broker::Ticket> Outbox::awaited() const {
  if (!marks_.empty()) return marks_.front().ticket;
  return broker_.isDurable(latest_) ? std::nullopt : std::optional(latest_);
}

void Outbox::take(std::string& buffer) {
  recycle(buffer);
  buffer.swap(ready_);
  readyBacklogBytes_ = 0;
}

}  // namespace roost::protocols
