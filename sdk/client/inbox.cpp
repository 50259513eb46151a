#include "client/inbox.hpp"

#include <roost/destination.hpp>

namespace roost::client {
namespace {

/// Allocates `extraBytes` after what is asked for, and says where they are.
template <class T>
struct AllocatorWithTail {
  using value_type = T;

  AllocatorWithTail(std::size_t bytes, char** where) : extraBytes(bytes), tail(where) {}
  template <class Other>
  explicit AllocatorWithTail(const AllocatorWithTail<Other>& other) : AllocatorWithTail(other.extraBytes, other.tail) {}

  T* allocate(std::size_t count) {
    void* const memory = ::operator new(count * sizeof(T) + extraBytes);
    *tail = static_cast<char*>(memory) + count * sizeof(T);
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t) { ::operator delete(memory); }
  bool operator==(const AllocatorWithTail&) const { return true; }

  std::size_t extraBytes;
  char** tail;
};

void eachPart(auto& message, auto visit) {
  for (auto* part : {&message.body, &message.properties, &message.destination.name, &message.reply_to.name,
                     &message.original_destination.name, &message.id, &message.correlation_id, &message.type,
                     &message.group, &message.dedup_id, &message.user, &message.object_type}) {
    visit(*part);
  }
}

}  // namespace

std::shared_ptr<Delivery> Delivery::copyOf(const roost_message& message, const openwire::MessageId& id) {
  std::size_t size = id.textView.size() + id.producer.connection.size();
  eachPart(message, [&](const roost_bytes& part) { size += part.size; });
  char* tail = nullptr;
  auto copy = std::allocate_shared<Delivery>(AllocatorWithTail<Delivery>(size, &tail), message, id);

  const auto keep = [&tail](std::string_view bytes) {
    const std::string_view kept(tail, bytes.size());
    tail += bytes.copy(tail, bytes.size());
    return kept;
  };
  eachPart(copy->message, [&](roost_bytes& part) { part = detail::borrow(keep(detail::view(part))); });
  copy->id.textView = keep(id.textView);
  copy->id.producer.connection = keep(id.producer.connection);
  return copy;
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
    auto again = Delivery::copyOf(delivery->message, delivery->id);  // the program may still hold the first
    again->message.flags |= ROOST_REDELIVERED;
    ++again->message.delivery_count;
    again->replayed = true;
    delivery = std::move(again);
  }
}

}  // namespace roost::client
