// A library's descriptor (deploy/NAME.toml) as validated values, and its merge over what the library declares. For any
// thread.
#pragma once

#include "broker/types.hpp"
#include "config/error.hpp"
#include "config/secret.hpp"

#include <map>
#include <variant>

namespace roost::config {

struct NamedSetting;
using Settings = std::vector<NamedSetting>;

struct Setting {
  std::variant<bool, std::int64_t, double, std::string, Secret, std::vector<Setting>, Settings> value;
};

struct NamedSetting {
  std::string key;
  Setting setting;
};

/// The settings as an encoded map (see abi.h), nested as they were written, with each secret read into a string.
/// Throws std::runtime_error naming a secret that cannot be read.
std::string encodeSettings(const Settings& settings, const std::filesystem::path& home);

/// At most `calls` in each `period`.
struct RateLimit {
  std::uint32_t calls = 0;
  Duration period = std::chrono::seconds(1);
};

/// What ROOST_HANDLER says. Empty or zero means that it says nothing.
struct Declaration {
  std::string name;
  std::string queue;
  std::string topic;
  std::string selector;
  std::uint32_t pool = 0;
  std::optional<bool> ordered;
  std::string groupBy;
  std::optional<std::uint32_t> attempts;  // 0 for unlimited
};

/// A handler as it is to run.
struct Handler {
  std::string name;
  std::string use;  // the declaration whose class it runs: `name`, unless the descriptor says otherwise
  Destination source;
  std::string selector;  // not parsed here
  std::uint32_t pool = 8;
  bool ordered = false;
  std::string groupBy;
  broker::RetryPolicy retry;
  Duration timeout = std::chrono::minutes(5);
  /// For a constructor or destructor. Unset, it is `timeout` kept between 5 and 30 seconds.
  std::optional<Duration> startTimeout;
  Duration idleTimeout = std::chrono::seconds(30);  // a spare instance retires after this
  bool durable = true;
  std::string renamedFrom;
  Duration stateTtl{};  // zero for never
  std::optional<RateLimit> rateLimit;
  std::uint32_t suspendAfter = 0;  // zero for never
  std::string provider;            // empty for the embedded broker; not checked against roost.toml here
  Settings settings;
  std::map<std::string, Destination> destinations;
};

struct Descriptor {
  /// One [handler.NAME] table.
  struct Entry {
    std::string place;  // "deploy/billing.toml:3"
    bool enabled = true;
    /// The keys that a library can declare too. They override it where they say something.
    Declaration overrides;
    bool clearsSelector = false;
    bool clearsGroupBy = false;
    /// Holds the other keys.
    Handler handler;
  };
  std::vector<Entry> entries;
  std::uint64_t memoryLimit = 0;  // of the library's worker; 0 for none
};

/// `name` is what errors call the file. Throws Error.
Descriptor parseDescriptor(std::string_view text, const std::string& name);

/// The handlers to run, at least one. A declared class with no queue or topic of its own is left out if another entry
/// uses it. Throws Error.
std::vector<Handler> resolveHandlers(const std::vector<Declaration>& declared, const Descriptor& descriptor);

}  // namespace roost::config
