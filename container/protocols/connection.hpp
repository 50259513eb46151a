// What a conversation does whatever its protocol: cutting input into frames, logging in, holding replies until they are
// durable, pushing back, keeping time and ending. Broker thread only; private to this module.
//
// Frames are handled only outside Broker::dispatch. The broker's events merely note that there is work and wake the
// server, whose next call does it.
#pragma once

#include "protocols/held_sends.hpp"
#include "protocols/remote_transaction.hpp"

namespace roost::protocols {

class Connection : public Conversation, protected broker::ClientEvents {
 public:
  ~Connection() override;

  void receive(std::string_view bytes) final;
  bool wantsInput() const final { return !inputEnded_ && takesFrames(); }
  void endOfInput() final;
  void takeOutput(std::string& buffer) final;
  std::optional<Instant> deadline() const final;
  void onDeadline() final;
  void close(std::string_view reason) final;
  const std::optional<Ending>& ending() const final { return ending_; }

  const std::string& user() const { return user_; }

  // For its consumers, which may call these from inside Broker::dispatch:
  Directory& directory() { return directory_; }
  broker::Client& client() { return *client_; }
  Instant now() const { return link_.now(); }
  void noteChange(broker::Ticket ticket) { outbox_.noteChange(ticket); }
  std::string& output();
  bool isCongested() const;
  void resumeWhenTaken(std::weak_ptr<RemoteConsumer> consumer) { paused_.push_back(std::move(consumer)); }
  void checkBy(Instant time);
  void later(std::function<void()> chore);

  /// Tells the client what went wrong, and ends once its earlier frames are answered. Not inside Broker::dispatch.
  void fail(std::string_view reason);

 protected:
  /// Of a frame before the login.
  static constexpr std::size_t maxGreetingBytes = 16 << 10;

  enum class Outcome { Done, Retry };

  struct SendOptions {
    bool answered = false;  // the client waits for an answer, so a full destination refuses it
    std::span<const broker::ProducerMark> marks;
    std::string_view notice;  // written once the broker has taken it, or never can
  };

  Connection(Directory& directory, Link& link, std::string name);

  /// The size of the frame that `input` starts with, or 0 while it is incomplete. Throws FormatError.
  virtual std::size_t measure(std::string_view input) = 0;

  /// After Retry it is called again with the same frame, once the broker has room. Throws FormatError to end it all.
  virtual Outcome handle(std::string_view frame) = 0;

  virtual std::string errorFrame(std::string_view reason) = 0;
  virtual std::string heartbeatFrame() = 0;

  /// The last frame when the server closes the connection through no fault of the client's.
  virtual std::string farewellFrame(std::string_view reason) { return errorFrame(reason); }

  /// A send that was held back has now been refused.
  virtual void onLateRefusal(const broker::Refusal& refusal) = 0;

  /// All that was delivered so far is about to go to the socket.
  virtual void onOutputTaken() {}

  /// Handles no frame until `done` has been told whether the credentials are good. It then calls `connect`.
  void logIn(Credentials credentials, std::function<void(bool admitted)> done);
  void connect(std::string clientId);
  bool isConnected() const { return client_ != nullptr; }

  /// For `measure`, which then returns 0: fails once the frame's `size` bytes have been read and dropped, or after a
  /// few seconds. A client that is cut off in mid-write never looks at its answer. With a size of 0, keeps measuring.
  void failAfterFrame(std::size_t size, std::string reason);

  /// Zero turns either off. Silence does not count during the first `grace`.
  void keepAlive(Duration writeEvery, Duration silenceLimit, Duration grace = {});

  /// For a constructor, which must not wake the server.
  std::string& firstOutput() { return outbox_.ready(); }
  void reply(std::string_view bytes);
  void notify(std::string_view bytes);

  /// Handles no frame until all so far is durable and answered, then calls `next`.
  void afterReplies(std::function<void()> next);

  /// Gives up consumers and transactions, waits for held sends and replies, leaves the broker, and calls `next`.
  void disconnect(std::function<void()> next);
  void end(Ending ending);

  // These throw Refusal.
  Outcome send(roost_message& message, RemoteTransaction* transaction, const SendOptions& options);
  Outcome commit(RemoteTransaction& transaction, bool answered);
  void addConsumer(std::string_view key, std::shared_ptr<RemoteConsumer> consumer);
  void beginTransaction(std::string_view key);
  static void checkCount(std::size_t count, std::string_view what);

  RemoteTransaction* findTransaction(std::string_view key);
  void endTransaction(std::string_view key);

  using Consumers = std::map<std::string, std::shared_ptr<RemoteConsumer>, std::less<>>;
  Consumers& consumers() { return consumers_; }

 private:
  static constexpr Duration maxStandstill = std::chrono::seconds(30);
  /// The broker reports room only for a client's latest commit.
  static constexpr Duration heldRetryInterval = std::chrono::seconds(1);

  struct Oversized {
    std::size_t bytesLeft;
    std::string reason;
    Instant giveUpAt;
  };

  void onDurable() final;
  void onRoom() final;

  void proceed(std::string_view fresh = {});
  void handleFrames(std::string_view& input);
  bool handleFrame(std::string_view& input);
  bool takesFrames() const;
  bool isOverloaded() const;
  bool isSettled();
  void awaitDurable();
  void retryHeld();
  void schedule();
  void announceOutput();
  void releaseWork(RemoteConsumer::Seen seen);
  void abort(std::string_view reason, bool clientsFault = true);
  bool isDue(Instant time);
  std::string overdue();

  Directory& directory_;
  Link& link_;
  const std::string name_;
  std::string user_;
  std::optional<broker::Rights> rights_;
  std::unique_ptr<broker::Client> client_;
  Consumers consumers_;
  std::map<std::string, RemoteTransaction, std::less<>> transactions_;

  std::string input_;
  std::optional<Oversized> oversized_;
  std::string envelope_;
  HeldSends held_;
  Outbox outbox_;
  std::vector<std::weak_ptr<RemoteConsumer>> paused_;
  std::vector<std::function<void()>> chores_;
  std::function<void()> barrier_;
  std::shared_ptr<std::function<void(std::optional<Identity>)>> login_;  // while one is being checked

  bool proceeding_ = false;
  bool hasWork_ = false;
  bool hasRoom_ = false;
  bool stalled_ = false;  // the first frame of input_ waits for room
  bool awaitingDurable_ = false;
  bool inputEnded_ = false;
  bool disconnecting_ = false;
  bool closing_ = false;
  std::optional<Ending> ending_;

  std::optional<Instant> deadline_;
  std::optional<Instant> untakenSince_;
  Instant unconnectedSince_;
  Instant lastInput_;
  Instant lastOutput_;
  Instant lastProgress_;  // when a frame or a held send last went through
  Duration writeEvery_{};
  Duration silenceLimit_{};
  Instant silenceCountsFrom_;
};

}  // namespace roost::protocols
