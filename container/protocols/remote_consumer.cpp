#include "protocols/remote_consumer.hpp"

#include "protocols/connection.hpp"
#include "wire/envelope.hpp"

namespace roost::protocols {
namespace {

constexpr std::int64_t maxPrefetch = 1 << 20;
constexpr Serial serialsPerMillisecond = 1 << 20;

}  // namespace

RemoteConsumer::RemoteConsumer(Connection& connection, const broker::ConsumerOptions& options)
    : connection_(connection), browser_(options.browser), consumer_(connection.client().consume(options, *this)) {
  Directory& directory = connection.directory();
  directory.lastSerial =
      std::max(directory.lastSerial, directory.broker.now().time_since_epoch().count() * serialsPerMillisecond);
  issued_ = {directory.lastSerial + 1, directory.lastSerial};
  connection.noteChange(consumer_->opened());
}

void RemoteConsumer::setPrefetch(std::int64_t prefetch) {
  prefetch_ = static_cast<std::uint32_t>(std::clamp<std::int64_t>(prefetch, 0, maxPrefetch));
  permitOne(false);
}

void RemoteConsumer::permitOne(bool permitted) {
  permitted_ = permitted;
  tidy();
}

void RemoteConsumer::resume() {
  if (!closed_) consumer_->resume();
}

void RemoteConsumer::close(Seen seen, Serial lastSeen) {
  closed_ = true;
  consumer_->pause();
  settle({}, [&](const Entry& entry) {
    consumer_->release(entry.tag, entry.serial <= lastSeen ? seen : Seen::No);
    return broker::Ticket::None;
  });
}

void RemoteConsumer::onDelivery(const broker::Delivery& delivery) {
  roost_message message = wire::readEnvelope(delivery.envelope);
  const std::uint32_t kind = delivery.destination.kind;
  if (kind == ROOST_QUEUE || kind == ROOST_TEMPORARY_QUEUE) message.destination = delivery.destination;
  message.delivery_count = delivery.deliveryCount;
  if (delivery.deliveryCount > 1) message.flags |= ROOST_REDELIVERED;
  const Serial serial = issued_.last = ++connection_.directory().lastSerial;
  try {
    entries_.push_back({serial, delivery.tag, write(message, delivery.firstInGroup, serial, connection_.output())});
    ++live_;
    if (permitted_) permitOne(false);
    if (connection_.isCongested()) {
      consumer_->pause();
      connection_.resumeWhenTaken(weak_from_this());
    }
  } catch (const FormatError& error) {
    const std::string reason = std::string("cannot be written to a client: ") + error.what();
    connection_.later([self = weak_from_this(), tag = delivery.tag, reason] {
      const auto alive = self.lock();
      if (alive) alive->browser_ ? alive->consumer_->acknowledge(tag) : alive->consumer_->reject(tag, reason);
    });
  }
}

std::size_t RemoteConsumer::indexOf(Serial serial) const {
  if (head_ == entries_.size() || entries_[head_].serial >= serial) return head_;
  return std::ranges::lower_bound(entries_, serial, {}, &Entry::serial) - entries_.begin();
}

void RemoteConsumer::visit(Range range, auto&& action) {
  for (std::size_t at = indexOf(range.first); at < entries_.size() && entries_[at].serial <= range.last; ++at) {
    if (entries_[at].state == State::Outstanding) action(entries_[at]);
  }
  tidy();
}

void RemoteConsumer::settle(Range range, auto&& action) {
  visit(range, [&](Entry& entry) {
    connection_.noteChange(browser_ ? consumer_->acknowledge(entry.tag) : action(entry));
    forget(entry);
  });
}

std::optional<Serial> RemoteConsumer::find(std::size_t idHash) const {
  for (std::size_t at = indexOf(joinedThrough_); at < entries_.size(); ++at) {
    if (entries_[at].idHash == idHash && entries_[at].state == State::Outstanding) return entries_[at].serial;
  }
  return std::nullopt;
}

std::size_t RemoteConsumer::count(Range range) const {
  std::size_t found = 0;
  for (std::size_t at = indexOf(range.first); at < entries_.size() && entries_[at].serial <= range.last; ++at) {
    if (entries_[at].state == State::Outstanding) ++found;
  }
  return found;
}

void RemoteConsumer::acknowledge(Range range) {
  settle(range, [&](const Entry& entry) { return consumer_->acknowledge(entry.tag); });
}

void RemoteConsumer::reject(Range range, std::string_view reason) {
  settle(range, [&](const Entry& entry) { return consumer_->reject(entry.tag, reason); });
}

void RemoteConsumer::fail(Range range, std::string_view reason) {
  settle(range, [&](const Entry& entry) { return consumer_->fail(entry.tag, reason).ticket; });
}

void RemoteConsumer::expire(Range range) {
  settle(range, [&](const Entry& entry) { return consumer_->expire(entry.tag); });
}

void RemoteConsumer::markTaken(Serial last) {
  visit({takenThrough_, last}, [&](Entry& entry) { take(entry); });
  takenThrough_ = std::max(takenThrough_, last);
}

void RemoteConsumer::joinTransaction(Range range, const std::function<void(Serial, broker::Acknowledgement)>& join) {
  const bool cumulative = head_ == entries_.size() || range.first <= std::max(joinedThrough_, entries_[head_].serial);
  visit({std::max(range.first, joinedThrough_), range.last}, [&](Entry& entry) {
    take(entry);
    entry.state = State::InTransaction;
    if (cumulative) joinedThrough_ = entry.serial;
    join(entry.serial, {consumer_.get(), entry.tag});
  });
}

void RemoteConsumer::leaveTransaction(const std::vector<Serial>& serials, bool consumed) {
  joinedThrough_ = 0;
  for (const Serial serial : serials) {
    Entry& entry = entries_[indexOf(serial)];
    entry.state = State::Outstanding;
    if (consumed) forget(entry);
  }
  tidy();
}

void RemoteConsumer::take(Entry& entry) {
  if (!std::exchange(entry.taken, true)) ++taken_;
}

void RemoteConsumer::forget(Entry& entry) {
  entry.state = State::Gone;
  --live_;
  if (entry.taken) --taken_;
  while (head_ < entries_.size() && entries_[head_].state == State::Gone) ++head_;
}

void RemoteConsumer::tidy() {
  if (entries_.size() > 2 * std::size_t{live_}) {
    std::erase_if(entries_, [](const Entry& entry) { return entry.state == State::Gone; });
    head_ = 0;
  }
  const std::uint32_t window = prefetch_ > 0 ? prefetch_ + taken_ : permitted_ ? live_ + 1 : 0;
  consumer_->setWindow(closed_ ? 0 : window);
}

}  // namespace roost::protocols
