// ROOST_HANDLER, and the glue that puts a C++ class behind abi.h. Handlers register while their library loads.
#pragma once

#include <roost/handler.hpp>

#include <cxxabi.h>

#include <typeinfo>
#include <vector>

namespace roost {

/// For `.attempts`.
inline constexpr std::int64_t unlimited = ROOST_UNLIMITED;

/// What ROOST_HANDLER declares. The library's descriptor overrides it, and supplies what it leaves out.
struct HandlerOptions {
  const char* name = nullptr;
  const char* queue = nullptr;
  const char* topic = nullptr;
  const char* selector = nullptr;
  std::optional<int> pool = std::nullopt;
  std::optional<bool> ordered = std::nullopt;
  const char* groupBy = nullptr;
  std::optional<std::int64_t> attempts = std::nullopt;
};

namespace detail {

/// Hidden, so that each library in a process has its own.
[[gnu::visibility("hidden")]] inline std::vector<const roost_handler*>& registeredHandlers() {
  static std::vector<const roost_handler*> handlers;
  return handlers;
}

[[gnu::visibility("hidden")]] inline const roost_plugin* describePlugin() {
  static const roost_plugin plugin{sizeof plugin, ROOST_ABI_VERSION, registeredHandlers().size(),
                                   registeredHandlers().data()};
  return &plugin;
}

struct Failure {
  std::uint32_t outcome = ROOST_FAILED;
  std::string reason;
  std::int64_t delayMs = -1;
};

inline std::string currentExceptionType() {
  const std::type_info* type = abi::__cxa_current_exception_type();
  if (type == nullptr) return "unknown";
  char* demangled = abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr);
  std::string name = demangled != nullptr ? demangled : type->name();
  std::free(demangled);
  return name;
}

/// Describes the exception being handled.
inline Failure currentFailure() {
  try {
    throw;
  } catch (const Unavailable& error) {
    return {ROOST_UNAVAILABLE, error.what(), error.probeAfter().value_or(Duration(-1)).count()};
  } catch (const std::exception& error) {
    if (*error.what() != '\0') return {ROOST_FAILED, error.what()};
  } catch (const std::string& text) {
    return {ROOST_FAILED, text};
  } catch (const char* text) {
    if (text != nullptr) return {ROOST_FAILED, text};
  } catch (...) {  // NOLINT(bugprone-empty-catch): described below
  }
  return {ROOST_FAILED, "threw an exception of type " + currentExceptionType()};
}

template <class Class>
class Registration {
 public:
  explicit Registration(const HandlerOptions& options) {
    handler_.size = sizeof handler_;
    handler_.name = options.name;
    handler_.queue = options.queue;
    handler_.topic = options.topic;
    handler_.selector = options.selector;
    handler_.group_by = options.groupBy;
    handler_.pool = static_cast<std::uint32_t>(options.pool.value_or(0));
    if (options.ordered) handler_.ordered = *options.ordered ? ROOST_ORDERED : ROOST_UNORDERED;
    handler_.attempts = static_cast<std::uint32_t>(options.attempts.value_or(0));
    handler_.create = create;
    handler_.on_message = onMessage;
    handler_.destroy = [](void* instance) noexcept { delete static_cast<Instance*>(instance); };
    if constexpr (requires(Class& object) { object.onSettled(std::string_view()); }) handler_.on_settled = onSettled;
    registeredHandlers().push_back(&handler_);
  }

 private:
  static_assert(std::derived_from<Class, Handler>, "a handler's class derives publicly from roost::Handler");
  static_assert(!std::is_abstract_v<Class>,
                "a handler overrides void onMessage(const roost::Message&, roost::Session&)");
  static_assert(std::is_abstract_v<Class> || std::is_constructible_v<Class, Context&> ||
                    std::is_default_constructible_v<Class>,
                "a handler needs a public constructor that takes a roost::Context&, or nothing");

  struct Instance {
    Context context;
    Class object = construct(context);
  };

  static Class construct([[maybe_unused]] Context& context) {
    if constexpr (std::is_constructible_v<Class, Context&>) {
      return Class(context);
    } else {
      return Class();
    }
  }

  static void* create(const roost_host* host, roost_context* context) noexcept {
    try {
      return new Instance{Context({host, context})};
    } catch (...) {
      const Failure failure = currentFailure();
      host->fail_create(context, failure.outcome, borrow(failure.reason));
      return nullptr;
    }
  }

  static void onMessage(void* opaque, const roost_host* host, roost_call* call, const roost_message* message) noexcept {
    auto& instance = *static_cast<Instance*>(opaque);
    try {
      Session session({host, call}, instance.context);
      static_cast<Handler&>(instance.object).onMessage(Message(*message), session);
    } catch (...) {
      const Failure failure = currentFailure();
      host->set_outcome(call, failure.outcome, borrow(failure.reason), failure.delayMs);
    }
  }

  static void onSettled(void* opaque, roost_bytes receipt) noexcept {
    static_cast<Instance*>(opaque)->object.onSettled(view(receipt));
  }

  roost_handler handler_{};
};

constexpr bool isGiven(const char* text) { return text != nullptr && *text != '\0'; }

}  // namespace detail
}  // namespace roost

extern "C" ROOST_EXPORT inline const roost_plugin* roost_plugin_entry() { return roost::detail::describePlugin(); }

/// Declares a handler, at namespace scope in a source file: ROOST_HANDLER(Billing, .name = "billing", .queue = "q");
// clang-format off
#if defined(__clang__) && __clang_major__ >= 22  // which warns of __COUNTER__ under -Wpedantic
#define ROOST_HANDLER(Class, ...)                                                         \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wc2y-extensions\"") \
  ROOST_DETAIL_HANDLER(__COUNTER__, Class, __VA_ARGS__);                                  \
  _Pragma("clang diagnostic pop") static_assert(true)
#else
#define ROOST_HANDLER(Class, ...) ROOST_DETAIL_HANDLER(__COUNTER__, Class, __VA_ARGS__)
#endif
// clang-format on
#define ROOST_DETAIL_HANDLER(number, Class, ...) ROOST_DETAIL_NUMBERED(number, Class, __VA_ARGS__)
#define ROOST_DETAIL_NUMBERED(number, Class, ...)                                                                     \
  static constexpr ::roost::HandlerOptions roostOptions##number{__VA_ARGS__};                                         \
  static_assert(::roost::detail::isGiven(roostOptions##number.name), "a handler needs a .name");                      \
  static_assert(                                                                                                      \
      !::roost::detail::isGiven(roostOptions##number.queue) || !::roost::detail::isGiven(roostOptions##number.topic), \
      "a handler takes a .queue or a .topic, not both");                                                              \
  static_assert(roostOptions##number.pool.value_or(1) >= 1, "a .pool is at least 1");                                 \
  static_assert(roostOptions##number.attempts.value_or(1) >= 1 &&                                                     \
                    roostOptions##number.attempts.value_or(1) <= ::roost::unlimited,                                  \
                ".attempts is at least 1, or roost::unlimited");                                                      \
  static const ::roost::detail::Registration<Class> roostRegistration##number(roostOptions##number)
