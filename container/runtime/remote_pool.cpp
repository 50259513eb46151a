#include "runtime/remote_pool.hpp"

#include <algorithm>

namespace roost::runtime {

RemotePool::RemotePool(int memory, std::size_t offset, std::uint32_t instances)
    : channel_(memory, offset, instances, ipc::Channel::Side::Container),
      deliveries_(channel_.deliveries()),
      results_(channel_.results()),
      tasks_(instances) {}

void RemotePool::deliver(const Delivery& delivery, const Feed& feed) {
  ipc::Delivery record{.lane = delivery.lane,
                       .deliveryCount = delivery.deliveryCount,
                       .destination = delivery.destination,
                       .group = delivery.group,
                       .envelope = delivery.envelope};
  if (delivery.lane != 0) {
    InFlight::Lane& lane = inFlight_.lane(delivery.lane);
    record.startsLane = lane.isEmpty();
    record.stateCopy = states_.open(delivery.group, lane.stateShortcut, feed, record.state);
  }
  const std::size_t bytes = delivery.envelope.size() + (record.state ? record.state->size() : 0);
  record.id = inFlight_.add(delivery.tag, delivery.lane, record.stateCopy, bytes);
  ipc::write(deliveries_, record);
  ++deliveryCount_;
  unflushed_ = true;
}

void RemotePool::deliverReceipt(std::string_view receipt) {
  ipc::write(deliveries_, ipc::Delivery{.envelope = receipt});
  ++deliveryCount_;
  unflushed_ = true;
}

void RemotePool::publish() {
  unflushed_ = false;  // should the next line throw, the worker is beyond use
  channel_.orders().deliveryCount.store(deliveryCount_, std::memory_order_relaxed);
  if (deliveries_.publish() && !channel_.reports().instanceBell.ring()) channel_.reports().managerBell.ring();
  unflushed_ = deliveries_.hasBacklog();
}

const ipc::Result* RemotePool::peekResult() {
  if (!hasResult_ && results_.read(record_)) {
    ipc::readResult(record_, result_);
    hasResult_ = true;
  }
  return hasResult_ ? &result_ : nullptr;
}

void RemotePool::releaseResults() {
  if (std::exchange(sleeping_, false)) {
    channel_.reports().containerSleep.store(ipc::ContainerSleep::Awake, std::memory_order_relaxed);
  }
  results_.release();
  channel_.reports().roomBell.ring();
  if (inFlight_.isEmpty()) ipc::trim(record_);
}

std::vector<InFlight::Entry> RemotePool::cutBehind(InFlight::Entry& entry) {
  std::vector<InFlight::Entry> followers = inFlight_.cutBehind(entry);
  for (const InFlight::Entry& follower : followers) closeState(follower, nullptr);
  return followers;
}

void RemotePool::forget(InFlight::Entry& entry, const Feed* feed) {
  if (entry.lane != 0) {
    if (!entry.cancelled) closeState(entry, inFlight_.lane(entry.lane).wasCut ? nullptr : feed);
    states_.release(entry.stateCopy);
  }
  inFlight_.remove(entry);
}

void RemotePool::closeState(const InFlight::Entry& entry, const Feed* feed) {
  if (entry.lane != 0) states_.close(entry.stateCopy, inFlight_.lane(entry.lane).stateShortcut, feed);
}

void RemotePool::cancelAll() {
  for (const InFlight::Entry& entry : inFlight_.outstanding()) closeState(entry, nullptr);
  inFlight_.cancelAll();
  recall();
}

bool RemotePool::prepareToSleep(ipc::ContainerSleep depth) {
  sleeping_ = true;
  channel_.reports().containerSleep.store(depth);
  // A worker that has already run out of work will not end a doze.
  const bool hasResults = results_.hasBytes() && (depth == ipc::ContainerSleep::Asleep || deliveries_.isAllRead());
  if (!hasResults && (!deliveries_.hasBacklog() || deliveries_.room() == 0)) return true;
  channel_.reports().containerSleep.store(ipc::ContainerSleep::Awake, std::memory_order_relaxed);
  return false;
}

void RemotePool::recall() {
  channel_.orders().recalls.fetch_add(1);
  channel_.reports().managerBell.ringAnyway();
}

void RemotePool::setClosed(bool closed) {
  if (std::exchange(closed_, closed) == closed) return;
  channel_.orders().closed = closed;
  if (closed && !inFlight_.isEmpty()) recall();
}

void RemotePool::requestStop() {
  channel_.orders().stopRequested = 1;
  channel_.reports().stopBell.ringAnyway();
}

void RemotePool::look(platform::Instant now) {
  for (Task* task = tasks_.data(); const ipc::Slot& slot : channel_.slots()) {
    const ipc::Activity activity = slot.activity.load(std::memory_order_acquire);
    const std::uint64_t number = slot.task.load(std::memory_order_relaxed);
    if (activity != task->activity || number != task->number) *task = {activity, number, slot.thread, now};
    ++task;
  }
}

std::uint32_t RemotePool::instanceCount() const {
  return std::ranges::count_if(channel_.slots(), [](const ipc::Slot& slot) { return slot.hasInstance != 0; });
}

std::uint32_t RemotePool::busyCount() const {
  return std::ranges::count_if(channel_.slots(),
                               [](const ipc::Slot& slot) { return slot.activity == ipc::Activity::Calling; });
}

std::vector<std::pair<std::string, std::uint64_t>> RemotePool::counters() const {
  std::vector<std::pair<std::string, std::uint64_t>> found;
  const ipc::Reports& reports = channel_.reports();
  const std::size_t count = isIntact() ? std::min<std::size_t>(reports.counterCount, reports.counters.size()) : 0;
  for (const ipc::Counter& counter : std::span(reports.counters).first(count)) {
    std::string name(counter.name.data(), counter.name.size());
    name.erase(std::ranges::find(name, '\0'), name.end());
    const auto isPrintable = [](char character) { return character > ' ' && character <= '~'; };
    if (!name.empty() && std::ranges::all_of(name, isPrintable)) found.emplace_back(std::move(name), counter.value);
  }
  return found;
}

}  // namespace roost::runtime
