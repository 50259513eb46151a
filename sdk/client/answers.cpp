#include "client/answers.hpp"

namespace roost::client {

void Answers::add(std::shared_ptr<Tally> tally, OnLoss onLoss, std::string_view frame) {
  const std::uint64_t number = ++tally->asked;
  awaited_.push_back({std::move(tally), number, onLoss, std::string(frame)});
  keptBytes_ += frame.size();
}

void Answers::settle(std::int32_t id, const Error* refusal) {
  const std::uint32_t index = static_cast<std::uint32_t>(id) - firstId_;
  if (index < awaited_.size()) settle(awaited_[index], refusal);
  dropAnswered();
}

void Answers::onLost(bool reconnects) {
  const Error doubt(Error::Cause::InDoubt, "the connection was lost during the commit, which may have taken effect");
  for (Awaited& command : awaited_) {
    if (command.onLoss == OnLoss::Doubt) settle(command, &doubt);
    if (command.onLoss == OnLoss::Settle && reconnects) settle(command, nullptr);
  }
  dropAnswered();
}

void Answers::settle(Awaited& command, const Error* refusal) {
  const std::shared_ptr<Tally> tally = std::move(command.tally);
  if (!tally) return;
  keptBytes_ -= command.frame.size();
  if (refusal == nullptr) {
    ++tally->confirmed;
    return;
  }
  if (tally->refused++ == 0) tally->firstRefused = command.number;
  if (!tally->failure) tally->failure = *refusal;
}

void Answers::dropAnswered() {
  for (; !awaited_.empty() && !awaited_.front().tally; ++firstId_) awaited_.pop_front();
}

}  // namespace roost::client
