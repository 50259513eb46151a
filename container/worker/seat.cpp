#include "worker/seat.hpp"

#include "wire/envelope.hpp"

#include <unistd.h>

namespace roost::worker {
namespace {

using Kind = ipc::Result::Kind;
static_assert(int(Kind::Commit) == ROOST_COMMIT && int(Kind::Retry) == ROOST_RETRY &&
              int(Kind::Failed) == ROOST_FAILED && int(Kind::Reject) == ROOST_REJECT &&
              int(Kind::Unavailable) == ROOST_UNAVAILABLE);

std::string_view traceparentOf(const roost_message& message) {
  const std::optional<Value> value = Message(message).properties().find("traceparent");
  return value && value->type() == ValueType::String ? value->payload() : std::string_view();
}

void describe(const host::Result& outcome, const roost_message& message, ipc::Result& result) {
  result.kind = static_cast<Kind>(outcome.outcome);
  if (result.kind != Kind::Commit) {
    result.body = outcome.reason;
    result.delay = outcome.delay;
  } else if (outcome.effects.size() + outcome.receipt.size() > ipc::maxResultBodyBytes) {
    result.kind = Kind::Failed;  // which also discards the worker's copy of the state
    result.body = "the call sent more than 512 MiB";
  } else {
    result.body = outcome.effects;
    result.receipt = outcome.receipt;
    return;
  }
  result.messageId = detail::view(message.id);
  result.traceparent = traceparentOf(message);
}

}  // namespace

Seat::Seat(const Blueprint& blueprint, ipc::Slot& slot)
    : blueprint_(blueprint), slot_(slot), witness_(blueprint.binding.name, &slot) {
  slot_.thread = ::gettid();
}

Seat::~Seat() { destroy(); }

void Seat::construct() {
  show(ipc::Activity::Constructing, slot_.task + 1);
  try {
    instance_.emplace(blueprint_.declaration, blueprint_.binding, blueprint_.environment);
  } catch (const host::ConstructionError&) {
    leavePlugin(ipc::Activity::Idle);
    throw;
  }
  leavePlugin(ipc::Activity::Idle);
  slot_.hasInstance = 1;
}

void Seat::destroy() {
  if (!instance_) return;
  show(ipc::Activity::Destroying, slot_.task + 1);
  instance_.reset();
  leavePlugin(ipc::Activity::Idle);
  slot_.hasInstance = 0;
}

void Seat::settle(std::string_view receipt) {
  show(ipc::Activity::Settling, slot_.task + 1);
  instance_->settle(receipt);
  leavePlugin(ipc::Activity::Idle);
}

ipc::Result Seat::call(const Job& job, bool backToBack) {
  const ipc::Delivery& delivery = job.delivery;
  const auto start = backToBack ? lastEnd_ : std::chrono::system_clock::now();
  const Timestamp now = std::chrono::time_point_cast<Duration>(start);
  if (delivery.state) job.state->load(*delivery.state);
  const roost_message message = wire::readEnvelope(delivery.envelope);
  ipc::Result result{.id = delivery.id, .kind = Kind::Expired};
  if (message.expiration_ms == 0 || message.expiration_ms > now.time_since_epoch().count()) {
    witness_.setMessageId(detail::view(message.id));
    const host::Result outcome = instance_->call({.envelope = delivery.envelope,
                                                  .destination = delivery.destination,
                                                  .deliveryCount = delivery.deliveryCount,
                                                  .group = delivery.group,
                                                  .state = blueprint_.whyNoState.empty() ? job.state : nullptr,
                                                  .whyNoState = blueprint_.whyNoState,
                                                  .now = now});
    describe(outcome, message, result);
  }
  leavePlugin(ipc::Activity::Publishing);
  if (result.kind != Kind::Commit) result.interrupted = blueprint_.channel.orders().stopRequested != 0;
  lastEnd_ = std::chrono::system_clock::now();
  result.duration = std::max(lastEnd_ - start, std::chrono::nanoseconds::zero());
  return result;
}

void Seat::leavePlugin(ipc::Activity next) {
  haltIfDoomed();
  if (!blueprint_.channel.guardsHold()) die("overwrote its shared memory");
  slot_.activity.store(next, std::memory_order_release);
}

}  // namespace roost::worker
