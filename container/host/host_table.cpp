#include "host/context.hpp"

#include <cctype>

namespace roost::host {
namespace {

using detail::borrow;
using detail::view;
using Counter = std::atomic<std::uint64_t>;

/// Keeps exceptions on this side of the ABI.
template <class Work>
roost_error guarded(Work work) noexcept {
  try {
    work();
    return nullptr;
  } catch (const std::exception& error) {
    thread_local std::string text;
    return text.assign(error.what()).c_str();
  }
}

void log(roost_context* context, std::uint32_t level, roost_bytes text) {
  LogLine line{.level = LogLine::Level(std::min<std::uint32_t>(level, ROOST_LOG_ERROR)),
               .handler = context->binding.name,
               .text = view(text)};
  if (std::this_thread::get_id() == context->thread && context->calling) {
    line.messageId = context->call.messageId();
    line.traceparent = context->call.traceparent();
  }
  guarded([&] { context->environment.log(line); });
}

bool isCounterName(std::string_view name) {
  const auto starts = [](unsigned char letter) { return letter < 128 && (std::isalpha(letter) || letter == '_'); };
  const auto continues = [&](unsigned char letter) {
    return starts(letter) || std::isdigit(letter) || letter == '.' || letter == '-';
  };
  return !name.empty() && name.size() <= 100 && starts(name.front()) && std::ranges::all_of(name, continues);
}

roost_error counter(roost_context* context, roost_bytes name, roost_counter** counter) {
  return guarded([&] {
    if (!isCounterName(view(name))) {
      throw std::invalid_argument("\"" + std::string(view(name)) +
                                  "\" cannot name a counter: use a letter, then up to 99 letters, digits and _ . -");
    }
    *counter = reinterpret_cast<roost_counter*>(&context->environment.counter(context->binding.name, view(name)));
  });
}

roost_error selector(roost_context* context, roost_bytes text, const roost_selector** selector) {
  return guarded([&] {
    const std::scoped_lock lock(context->selectorsMutex);
    *selector = &context->selectors.emplace_front(view(text));
  });
}

int selectorMatches(const roost_selector* selector, const roost_message* message) {
  bool matches = false;
  guarded([&] { matches = selector->matches(*message); });
  return matches ? 1 : 0;
}

void setOutcome(roost_call* call, std::uint32_t outcome, roost_bytes reason, std::int64_t delayMs) {
  call->setOutcome(outcome <= ROOST_UNAVAILABLE ? Outcome(outcome) : Outcome::Failed, view(reason),
                   delayMs >= 0 ? std::optional(Duration(delayMs)) : std::nullopt);
}

roost_error change(roost_call* call, Effect::Kind kind, roost_bytes key = {}, roost_bytes data = {}) {
  return guarded([&] { call->change({kind, view(key), view(data)}); });
}

}  // namespace

constinit const roost_host hostTable{
    .size = sizeof(roost_host),
    .name = [](roost_context* context) { return borrow(context->binding.name); },
    .settings = [](roost_context* context) { return borrow(context->binding.settings); },
    .destinations = [](roost_context* context) { return borrow(context->binding.destinations); },
    .log = log,
    .counter = counter,
    .counter_add =
        [](roost_counter* counter, std::uint64_t amount) {
          reinterpret_cast<Counter*>(counter)->fetch_add(amount, std::memory_order_relaxed);
        },
    .selector = selector,
    .selector_matches = selectorMatches,
    .stop_requested = [](roost_context* context, std::int64_t waitMs) -> int {
      constexpr Duration longest = std::chrono::years(100);  // more would overflow a clock
      return context->environment.stopRequested(std::clamp(Duration(waitMs), Duration::zero(), longest));
    },
    .fail_create =
        [](roost_context* context, std::uint32_t outcome, roost_bytes reason) {
          context->failure.emplace(std::string(view(reason)), outcome == ROOST_UNAVAILABLE);
        },
    .set_outcome = setOutcome,
    .send = [](roost_call* call, roost_destination destination,
               const roost_message* message) { return guarded([&] { call->send(destination, message); }); },
    .reply = [](roost_call* call, const roost_message* message) { return guarded([&] { call->reply(message); }); },
    .state_open = [](roost_call* call) { return guarded([&] { call->state(); }); },
    .state_get = [](roost_call* call, roost_bytes key,
                    roost_bytes* value) { return guarded([&] { *value = borrow(call->state().get(view(key))); }); },
    .state_set = [](roost_call* call, roost_bytes key,
                    roost_bytes value) { return change(call, Effect::Kind::Set, key, value); },
    .state_erase = [](roost_call* call, roost_bytes key) { return change(call, Effect::Kind::Erase, key); },
    .state_clear = [](roost_call* call) { return change(call, Effect::Kind::Clear); },
    .schedule =
        [](roost_call* call, roost_bytes key, std::int64_t delayMs, const roost_message* message) {
          return guarded([&] { call->schedule(view(key), delayMs, message); });
        },
    .cancel = [](roost_call* call, roost_bytes key) { return change(call, Effect::Kind::Cancel, key); },
    .record =
        [](roost_call* call, roost_bytes* effects) {
          *effects = borrow(call->effects());
          return static_cast<std::uint32_t>(call->outcome());
        },
    .replay = [](roost_call* call, roost_bytes effects) { return guarded([&] { call->replay(view(effects)); }); },
    .set_receipt = [](roost_call* call, roost_bytes receipt) { call->setReceipt(view(receipt)); },
};

}  // namespace roost::host
