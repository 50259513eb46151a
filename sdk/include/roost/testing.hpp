// Runs handlers inside a test: in one process and on the calling thread, with the real broker's rules, no sockets or
// files, and a virtual clock. Link with Roost::testing. It works with any test framework.
#pragma once

#include <roost/roost.hpp>

#include <map>
#include <memory>
#include <vector>

namespace roost::testing {

/// A handler's settings: `{{"currency", "USD"}, {"limit", 100}}`.
class Settings {
 public:
  Settings() = default;
  Settings(std::initializer_list<Field> fields) {
    for (const Field& field : fields) setField(encoded_, field.name, field.value);
  }
  const std::string& encoded() const { return encoded_; }

 private:
  std::string encoded_;
};

/// What a descriptor's [handler.NAME] table would say. Empty members leave what ROOST_HANDLER declares.
struct Options {
  std::string use = {};
  std::string queue = {};
  std::string topic = {};
  std::optional<std::string> selector = {};
  std::optional<bool> ordered = {};
  std::optional<std::string> groupBy = {};
  std::optional<std::int64_t> attempts = {};
  std::optional<Duration> retryDelay = {};
  std::optional<Duration> retryDelayMax = {};
  std::optional<Duration> stateTtl = {};
  Settings settings = {};
  std::map<std::string, std::string> destinations = {};
};

/// A message that owns its contents.
class KeptMessage : public Message {
 public:
  explicit KeptMessage(const std::shared_ptr<const roost_message>& raw) : Message(*raw), owner_(raw) {}

  /// Why it is a dead letter; empty for any other message.
  std::string reason() const;

 private:
  std::shared_ptr<const roost_message> owner_;
};

/// A Destination, or its text: "orders", "topic://prices".
struct Address : Destination {
  Address(const Destination& destination) : Destination(destination) {}
  Address(const char* text) : Destination(parse(text)) {}
  Address(const std::string& text) : Destination(parse(text)) {}
};

/// `deploy`, `send` and `advance` return once no handler has anything left to do at the current time.
class Container {
 public:
  /// For the handlers whose source files are compiled into the test program.
  Container() : Container(roost_plugin_entry) {}

  /// For the handlers of a built plugin. It stays loaded.
  explicit Container(const std::string& library);
  explicit Container(roost_entry* entry);

  Container(const Container&) = delete;
  Container& operator=(const Container&) = delete;
  ~Container();

  /// Starts a handler, or redeploys it with its state, timers and backlog. Throws what fails a deployment.
  void deploy(const std::string& handler, const Options& options = {});
  void undeploy(const std::string& handler);

  /// Returns the message's id.
  std::string send(const Address& destination, const OutgoingMessage& message);
  std::string send(const Address& destination, std::string_view text) { return send(destination, textMessage(text)); }

  /// Moves the clock, stopping wherever a retry, timer, delay, expiry or probe is due.
  void advance(AnyDuration duration);
  Timestamp now() const;

  /// All that committed calls have sent there, in order: to a queue or a topic, consumed since or not, delayed or not.
  std::vector<KeptMessage> sent(const Address& destination) const;
  std::vector<std::string> sentTexts(const Address& destination) const;

  /// Takes what a consumer of the queue would get now.
  std::vector<KeptMessage> receive(const Address& queue);

  /// Of all dead-letter queues, without taking them.
  std::vector<KeptMessage> deadLetters();

  /// Returns every dead letter to its origin.
  void replayDeadLetters();

  /// The group of an ordered handler's ungrouped messages is "". Ask for a std::string, not a view.
  template <class T>
  std::optional<T> state(std::string_view handler, std::string_view group, std::string_view key) const {
    static_assert(!std::same_as<T, std::string_view> && !std::same_as<T, Bytes>, "a view would dangle");
    const std::string encoded = encodedState(handler, group);
    return MapView(encoded).get<T>(key);
  }

  /// Why the handler is suspended, if it is.
  std::optional<std::string> suspension(const std::string& handler) const;
  std::uint64_t counter(std::string_view handler, std::string_view name) const;

  /// The text of each line that handlers have logged.
  std::vector<std::string> log() const;

  /// From now on, stop tokens say that a stop is requested.
  void requestStop();

 private:
  std::string encodedState(std::string_view handler, std::string_view group) const;

  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace roost::testing
