#include "protocols/remote_transaction.hpp"

namespace roost::protocols {

void RemoteTransaction::send(std::string envelope) {
  if (work_) work_->send(std::move(envelope));
}

void RemoteTransaction::join(RemoteConsumer& consumer, Range range, bool failed) {
  if (!work_) return;
  consumer.joinTransaction(range, [&](Serial serial, broker::Acknowledgement delivery) {
    if (shares_.empty() || shares_.back().consumer.get() != &consumer || shares_.back().failed != failed) {
      shares_.push_back({consumer.shared_from_this(), failed, {}});
    }
    shares_.back().serials.push_back(serial);
    if (!failed) work_->acknowledge(*delivery.consumer, delivery.tag);
  });
}

void RemoteTransaction::abandon(std::string_view reason) {
  if (!work_) return;
  whyAbandoned_ = reason;
  finish(false);
}

broker::CommitResult RemoteTransaction::commit() {
  broker::CommitResult result = work_->commit();
  if (result.status == broker::CommitResult::Status::Committed) finish(true);
  return result;
}

void RemoteTransaction::finish(bool committed) {
  work_.reset();
  for (const Share& share : shares_) {
    share.consumer->leaveTransaction(share.serials, committed && !share.failed);
    if (!committed || !share.failed) continue;
    for (const Serial serial : share.serials) share.consumer->fail({serial, serial}, refusedByClient);
  }
  shares_.clear();
}

}  // namespace roost::protocols
