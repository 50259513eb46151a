// What flows to a handler, and when. outcomes.cpp has what comes back.
#include "runtime/handler.hpp"

#include "runtime/binding.hpp"

#include <algorithm>

namespace roost::runtime {
namespace {

using namespace std::chrono_literals;

constexpr int resultsPerPoll = 512;
constexpr std::uint32_t mostStrangers = 256;
constexpr auto resubscribeDelay = 1s;

}  // namespace

Handler::Handler(platform::EventLoop& loop, std::string library, const config::Handler& settings)
    : loop_(loop),
      library_(std::move(library)),
      settings_(settings),
      suspension_(settings.retry, settings.suspendAfter),
      failures_(loop, library_, "lines about failures of " + settings.name, {.linesPerSecond = 2, .burst = 50}) {}

void Handler::attach(RemotePool& pool, const config::Handler& settings, Provider& provider) {
  const bool rebinds = provider_ != &provider || bindingOf(settings) != bindingOf(settings_);
  if (rebinds || settings.suspendAfter != settings_.suspendAfter) {
    suspension_ = {settings.retry, settings.suspendAfter};
    probeWait_.reset();
  }
  settings_ = settings;
  provider_ = &provider;
  pool_ = &pool;
  pacer_ = {pool.size(), settings.rateLimit};
  if (rebinds || !feed_) subscribe();
  regulate();
}

void Handler::subscribe() {
  resubscription_.reset();
  feed_.reset();
  window_ = {};
  held_ = false;
  try {
    feed_ = provider_->subscribe(bindingOf(settings_), *this);
    feed_->setPaused(paused_);
    feedError_.clear();
  } catch (const std::exception& error) {
    resubscribeLater(fmt::format("cannot subscribe: {}", error.what()));
  }
}

void Handler::resubscribeLater(std::string_view reason) {
  if (feedError_ != reason) {
    log::write(log::Level::Error, {.library = library_, .handler = settings_.name}, reason);
    tally_.noteError({}, reason);
  }
  feedError_ = reason;
  resubscription_ = loop_.after(resubscribeDelay, [this] {
    subscribe();
    regulate();
  });
}

void Handler::detach(const std::function<bool(ipc::DeliveryId)>& wasSeen) {
  if (pool_ == nullptr) return;
  for (const InFlight::Entry& entry : pool_->inFlight().outstanding()) feed_->release(entry.tag, wasSeen(entry.id));
  tally_.keepCounters(*pool_);
  pool_ = nullptr;
  quietSince_.reset();
  waitingForRoom_ = false;
  whyFull_.clear();
  regulate();
}

void Handler::setPaused(bool paused) {
  paused_ = paused;
  if (feed_) feed_->setPaused(paused);
  regulate();
}

void Handler::setGate(Gate gate) {
  gate_ = gate;
  if (gate == Gate::Shut && !whyFull_.empty()) waitingForRoom_ = false;  // see commit
  regulate();
}

void Handler::probeNow() {
  probeWait_.reset();
  if (suspension_.isActive()) suspension_.probe();
  regulate();
}

bool Handler::lacksInstances() const { return !pool_->constructorError.empty() && pool_->instanceCount() == 0; }

void Handler::regulate() {
  const bool closed = pool_ == nullptr || paused_ || gate_ == Gate::Shut || lacksInstances();
  if (pool_ != nullptr) {
    pool_->setClosed(closed);
    if (constructorError_ != pool_->constructorError) {
      constructorError_ = pool_->constructorError;
      if (!constructorError_.empty()) tally_.noteError({}, constructorError_);
    }
  }
  if (!feed_) return;

  Window window = closed ? Window{} : pacer_.window();
  if (suspension_.isActive() && !closed) window = {suspension_.probeWidth(), 1};
  if (gate_ == Gate::SingleFile) window = {std::min(window.total, 1u), 1};
  if (std::exchange(window_, window) != window) feed_->setWindow(window.total, window.perLane);
  setHeld(rateWait_ != nullptr || (pool_ != nullptr && pool_->isCongested()));
}

void Handler::setHeld(bool held) {
  if (std::exchange(held_, held) != held) feed_->hold(held);
}

void Handler::onDelivery(const Delivery& delivery) {
  if (pool_->inFlight().isEmpty()) quietSince_.reset();
  pool_->deliver(delivery, *feed_);
  if (suspects_ != 0 && delivery.deliveryCount > 1) --suspects_;
  if (suspects_ != 0 && delivery.deliveryCount == 1 && ++strangers_ == mostStrangers) suspects_ = 0;
  if (pool_->isCongested()) setHeld(true);
  if (!pacer_.limitsRate()) return;
  if (const std::chrono::nanoseconds wait = pacer_.admit(platform::steadyTime()); wait > 0ns) {
    setHeld(true);
    rateWait_ = loop_.after(wait, [this] {
      rateWait_.reset();
      regulate();
    });
  }
}

void Handler::onRoom() { waitingForRoom_ = false; }

void Handler::onSettled(std::string_view receipt) {
  if (pool_ != nullptr) pool_->deliverReceipt(receipt);
}

void Handler::onClosed(std::string_view reason) {
  if (pool_ != nullptr) pool_->cancelAll();
  waitingForRoom_ = false;
  whyFull_.clear();
  resubscribeLater(fmt::format("its subscription was closed: {}", reason));
}

bool Handler::poll() {
  if (pool_ == nullptr || waitingForRoom_ || (pool_->inFlight().isEmpty() && !held_)) return false;
  int settled = 0;
  std::uint32_t calls = 0;
  std::chrono::nanoseconds callTime{0};
  for (; settled < resultsPerPoll; ++settled) {
    const ipc::Result* const result = pool_->peekResult();
    if (result == nullptr || !settle(*result)) break;
    if (result->wasRun()) {
      ++calls;
      callTime += result->duration;
      tally_.noteCall(result->duration);
    }
    pool_->popResult();
  }
  pool_->releaseResults();
  results_ += settled;
  if (calls != 0) pacer_.noteCalls(calls, callTime);
  if (settled != 0 || held_) regulate();
  return settled == resultsPerPoll;
}

std::optional<ipc::ContainerSleep> Handler::sleepDepth() {
  if (pool_ == nullptr || waitingForRoom_ || (pool_->inFlight().isEmpty() && !held_)) return std::nullopt;
  if (staysDozing()) return ipc::ContainerSleep::Dozing;
  const bool flowing = std::exchange(resultsAtSleep_, results_) != results_ || quietSince_ == std::nullopt;
  const bool hasReadAhead = pool_->inFlight().outstandingCount() > pool_->size();
  const bool dozes = flowing && hasReadAhead && pacer_.resultsComeOften() && !pool_->isCongested();
  return dozes ? ipc::ContainerSleep::Dozing : ipc::ContainerSleep::Asleep;
}

std::chrono::nanoseconds Handler::watch(platform::Instant now) {
  std::chrono::nanoseconds longestTask{0};
  std::uint32_t calling = 0;
  for (const Task& task : pool_->tasks()) {
    if (task.runsPluginCode()) longestTask = std::max(longestTask, now - task.seenSince);
    calling += task.activity == ipc::Activity::Calling;
  }
  pacer_.setHasLongCall(longestTask > 0ns);

  const std::uint32_t outstanding = pool_->inFlight().outstandingCount();
  if (std::exchange(resultsAtWatch_, results_) != results_ || waitingForRoom_ || !quietSince_) {
    quietSince_ = now;
    recalledWhileQuiet_ = false;
    // Calls have slowed since the read-ahead was sized.
    if (!waitingForRoom_ && outstanding > 4 * pacer_.window().total && !suspension_.isActive()) pool_->recall();
  } else if (longestTask > 0ns && outstanding > calling && !std::exchange(recalledWhileQuiet_, true)) {
    pacer_.noteStall(longestTask);
    if (outstanding > pool_->size() && !suspension_.isActive()) pool_->recall();
  }
  regulate();
  return now - *quietSince_;
}

HandlerStatus Handler::status() const {
  HandlerStatus status{.name = settings_.name,
                       .library = library_,
                       .provider = settings_.provider,
                       .destination = settings_.source,
                       .selector = settings_.selector,
                       .ordered = settings_.ordered,
                       .state = HandlerState::Running,
                       .pool = settings_.pool,
                       .instances = pool_ != nullptr ? pool_->instanceCount() : 0,
                       .busy = pool_ != nullptr ? pool_->busyCount() : 0};
  tally_.describe(status, pool_);
  const auto show = [&](HandlerState state, std::string_view reason) {
    status.state = state;
    status.reason = reason;
  };
  if (paused_) {
    show(HandlerState::Paused, {});
  } else if (!feedError_.empty()) {
    show(HandlerState::Suspended, feedError_);
  } else if (const auto outage = feed_ ? feed_->outage() : std::nullopt) {
    outage->empty() ? show(HandlerState::Starting, "connecting to its provider")
                    : show(HandlerState::Suspended, *outage);
  } else if (suspension_.isActive()) {
    show(HandlerState::Suspended, suspension_.reason());
  } else if (pool_ == nullptr) {
    show(HandlerState::Starting, "its worker is restarting");
  } else if (lacksInstances()) {
    show(HandlerState::Suspended, pool_->constructorError);
  } else if (!whyFull_.empty()) {
    show(HandlerState::Blocked, whyFull_);
  }
  return status;
}

}  // namespace roost::runtime
