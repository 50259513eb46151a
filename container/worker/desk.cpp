#include "worker/desk.hpp"

#include <sys/eventfd.h>

namespace roost::worker {
namespace {

/// Null for zero.
template <class Item>
Item* numbered(std::deque<Item>& items, std::uint32_t number) {
  if (number == 0) return nullptr;
  if (number >= items.size()) items.resize(number + 1);
  return &items[number];
}

}  // namespace

Desk::Desk(const ipc::Channel& channel, int wakeup)
    : orders_(channel.orders()),
      reports_(channel.reports()),
      wakeup_(wakeup),
      deliveries_(channel.deliveries()),
      results_(channel.results()) {}

bool Desk::take(Job& job) {
  if (job.lane != nullptr && takeParked(job)) return true;
  while (readRing(job.record)) {
    job.delivery = ipc::readDelivery(job.record);
    job.lane = numbered(lanes_, job.delivery.lane);
    if (job.lane != nullptr && job.lane->running) {
      job.lane->parked.push_back(std::move(job.record));
    } else if (mayRun(job)) {
      return true;
    }
  }
  job.lane = nullptr;
  return false;
}

bool Desk::takeParked(Job& job) {
  Lane& lane = *job.lane;
  while (!lane.parked.empty()) {
    job.record = std::move(lane.parked.front());
    lane.parked.pop_front();
    job.delivery = ipc::readDelivery(job.record);
    if (mayRun(job)) return true;
  }
  lane.running = false;
  return false;
}

bool Desk::readRing(std::string& record) {
  if (deliveries_.read(record)) {
    ++taken_;
    deliveries_.release(std::memory_order_release);  // the result will tell the container
    return true;
  }
  if (deliveries_.isMidRecord()) {
    deliveries_.release();
    wakeContainer();
  }
  return false;
}

bool Desk::mayRun(Job& job) {
  const ipc::Delivery& delivery = job.delivery;
  Lane* const lane = job.lane;
  if (delivery.id == ipc::DeliveryId::None) return true;
  if (delivery.startsLane) lane->broken = false;
  if (orders_.closed.load(std::memory_order_relaxed) != 0 || (lane != nullptr && lane->broken)) {
    giveBack(delivery);
    return false;
  }
  if (lane != nullptr) lane->running = true;
  job.state = numbered(states_, delivery.stateCopy);
  return true;
}

void Desk::finish(Job& job, const ipc::Result& result) {
  using Kind = ipc::Result::Kind;
  publish(result);
  if (job.lane != nullptr) {
    const bool comesBack =
        result.kind == Kind::Retry || result.kind == Kind::Failed || result.kind == Kind::Unavailable;
    if (comesBack) {
      job.lane->broken = true;
      // What follows a new start is sound, but the instance may be about to be replaced, so nothing waits for it.
      returnParked(*job.lane);
    }
    if (job.lane->parked.empty()) std::exchange(job.lane, nullptr)->running = false;
  }
  if (result.kind == Kind::Unavailable) recall();
}

void Desk::recall() {
  for (Lane& lane : lanes_) returnParked(lane);
  for (std::string record; readRing(record);) {
    const ipc::Delivery delivery = ipc::readDelivery(record);
    if (delivery.id != ipc::DeliveryId::None) giveBack(delivery);
  }
  wakeContainer();
}

void Desk::returnParked(Lane& lane) {
  for (const std::string& record : lane.parked) giveBack(ipc::readDelivery(record));
  lane.parked.clear();
}

void Desk::giveBack(const ipc::Delivery& delivery) {
  if (Lane* const lane = numbered(lanes_, delivery.lane)) lane->broken = true;
  publish({.id = delivery.id, .kind = ipc::Result::Kind::Returned});
}

void Desk::publish(const ipc::Result& result) {
  ipc::write(results_, result);
  results_.publish();
  waited_ = results_.hasBacklog();
  while (results_.hasBacklog()) {
    wakeContainer();
    const ipc::Bell::Ticket ticket = reports_.roomBell.ticket();
    reports_.roomBell.arm();
    if (results_.room() == 0) reports_.roomBell.wait(ticket);
    results_.publish();
  }
  wakeContainerFrom(ipc::ContainerSleep::Asleep);
}

void Desk::wakeContainerFrom(ipc::ContainerSleep depth) {
  if (reports_.containerSleep.load() < depth) return;
  if (reports_.containerSleep.exchange(ipc::ContainerSleep::Awake) != ipc::ContainerSleep::Awake) {
    ::eventfd_write(wakeup_, 1);
  }
}

std::uint64_t Desk::waitingCount() const { return std::max(orders_.deliveryCount.load(), taken_) - taken_; }

}  // namespace roost::worker
