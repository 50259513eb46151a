#include "client/inbox.hpp"

#include <roost/destination.hpp>

namespace roost::client {

Delivery::Delivery(const roost_message& borrowed, const openwire::MessageId& borrowedId)
    : message(borrowed), id(borrowedId) {
  roost_bytes textView = detail::borrow(id.textView);
  roost_bytes producer = detail::borrow(id.producer.connection);
  const std::array parts{&message.body,
                         &message.properties,
                         &message.destination.name,
                         &message.reply_to.name,
                         &message.original_destination.name,
                         &message.id,
                         &message.correlation_id,
                         &message.type,
                         &message.group,
                         &message.dedup_id,
                         &message.user,
                         &message.object_type,
                         &textView,
                         &producer};
  std::size_t size = 0;
  for (const roost_bytes* part : parts) size += part->size;
  storage_.reserve(size);
  for (roost_bytes* part : parts) {
    const char* const kept = storage_.data() + storage_.size();
    if (part->size != 0) storage_.append(part->data, part->size);
    part->data = kept;
  }
  id.textView = detail::view(textView);
  id.producer.connection = detail::view(producer);
}

const std::shared_ptr<const Delivery>& Inbox::receive() {
  const std::shared_ptr<const Delivery>& delivery = deliveries_[received_++];
  if (!delivery->replayed) lastReceivedSequence_ = delivery->id.brokerSequence;
  return delivery;
}

Inbox::Ack Inbox::ackOf(Ack::Type type, std::size_t first, std::size_t count) const {
  const Delivery& last = at(first + count - 1);
  return {.destination = last.message.destination,
          .type = type,
          .first = at(first).id,
          .last = last.id,
          .count = static_cast<std::int32_t>(count)};
}

void Inbox::remove(std::size_t first, std::size_t count) {
  const auto begin = deliveries_.begin() + std::ptrdiff_t(first);
  deliveries_.erase(begin, begin + std::ptrdiff_t(count));
  for (std::size_t* const prefix : {&consumed_, &received_, &announced_}) {
    if (*prefix > first) *prefix -= std::min(*prefix - first, count);
  }
}

Inbox::Ack Inbox::announceReceived() {
  const std::size_t first = std::exchange(announced_, received_);
  return ackOf(Ack::Type::Delivered, first, received_ - first);
}

void Inbox::replay() {
  for (; received_ > consumed_; --received_) {
    std::shared_ptr<const Delivery>& delivery = deliveries_[received_ - 1];
    auto again = std::make_shared<Delivery>(delivery->message, delivery->id);  // the program may still hold the first
    again->message.flags |= ROOST_REDELIVERED;
    ++again->message.delivery_count;
    again->replayed = true;
    delivery = std::move(again);
  }
}

}  // namespace roost::client
