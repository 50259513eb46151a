// One client's side of a messaging protocol, with no socket and no clock of its own: bytes in, bytes out. Broker thread
// only. Destroy it when its socket closes (never from inside Broker::dispatch), and before the broker.
#pragma once

#include "broker/broker.hpp"

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace roost::protocols {

using Instant = std::chrono::steady_clock::time_point;

/// Both are empty when the client gave none.
struct Credentials {
  std::string user;
  std::string password;
};

struct Identity {
  std::string user;                      // empty when nobody logged in
  std::optional<broker::Rights> rights;  // empty for all rights
};

/// The server's end of a conversation, which it outlives.
class Link {
 public:
  /// Empty refuses the login.
  using LoginCallback = std::function<void(std::optional<Identity>)>;

  virtual ~Link() = default;

  /// Read for every batch of input, so it may be the time at which the loop's turn began.
  virtual Instant now() const = 0;

  /// There is output, or wantsInput, deadline or ending has changed. It comes from inside any call into the
  /// conversation or the broker, so only make a note, and look after Broker::dispatch. It is not repeated before the
  /// next takeOutput.
  virtual void wake() = 0;

  /// Calls `done` once, on the broker thread and outside Broker::dispatch: at once or later. Calling it after the
  /// conversation has been destroyed is harmless.
  virtual void login(Credentials credentials, LoginCallback done) = 0;
};

struct Ending {
  std::string reason;  // for the log; may quote the client
  bool orderly = false;
};

/// No member throws on bad input: the conversation tells the client why, and ends.
class Conversation {
 public:
  virtual ~Conversation() = default;

  /// Takes all of `bytes`, which may be cut anywhere.
  virtual void receive(std::string_view bytes) = 0;

  /// While false, start no further read. One that is already under way may still be passed to `receive`.
  virtual bool wantsInput() const = 0;

  /// The client has closed its end. What it sent before is still carried out, and then the conversation ends.
  virtual void endOfInput() = 0;

  /// Replaces the contents of `buffer` with what is to be written, possibly nothing, by swapping. Call it after each
  /// wake, but only once the previous output has been written: deliveries pause while output is not taken. It may
  /// leave the broker something to dispatch.
  virtual void takeOutput(std::string& buffer) = 0;

  /// When to call onDeadline, for handshakes, keep-alives and timeouts. An early call is harmless. The deadline moves
  /// earlier only with a wake, so the timer needs setting only then and after onDeadline.
  virtual std::optional<Instant> deadline() const = 0;
  virtual void onDeadline() = 0;

  /// Ends it from the server's side, telling the client why. Not from inside Broker::dispatch.
  virtual void close(std::string_view reason) = 0;

  /// Once set, the conversation holds nothing of the broker's. Write its last output, giving up after a few seconds,
  /// and close the socket. It can be set while a write is stuck, so look after every wake and onDeadline.
  virtual const std::optional<Ending>& ending() const = 0;
};

struct Timeouts {
  Duration handshake = std::chrono::seconds(30);    // from connecting to having logged in
  Duration unread = std::chrono::minutes(5);        // for a client to take any of its output
  Duration transaction = std::chrono::minutes(60);  // an open transaction left untouched this long is rolled back
};

struct Directory;

/// Makes conversations, and holds what they share. It outlives them.
class Protocols {
 public:
  explicit Protocols(broker::Broker& broker, Timeouts timeouts = {});
  Protocols(const Protocols&) = delete;
  Protocols& operator=(const Protocols&) = delete;
  ~Protocols();

  void setTimeouts(Timeouts timeouts);

  /// `peer` names the client in status: "127.0.0.1:50412". OpenWire has output from the start.
  std::unique_ptr<Conversation> openWire(Link& link, std::string_view peer);
  std::unique_ptr<Conversation> stomp(Link& link, std::string_view peer);

 private:
  std::unique_ptr<Directory> directory_;
};

}  // namespace roost::protocols
