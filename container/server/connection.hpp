// One accepted socket: moves bytes between it and a conversation. Broker thread only.
#pragma once

#include "admin/exchange.hpp"
#include "platform/file_descriptor.hpp"
#include "protocols/conversation.hpp"
#include "server/loop.hpp"

#include <span>

namespace roost::server {

/// What a listener's connections speak, and whom they let in. It outlives them.
class Service {
 public:
  virtual ~Service() = default;

  /// Asked when the client connects, with `opening` empty. Returning null asks again with the client's first bytes.
  virtual std::unique_ptr<protocols::Conversation> converse(protocols::Link& link, const admin::Peer& peer,
                                                            std::string_view opening) = 0;

  virtual void login(const admin::Peer& peer, protocols::Credentials credentials,
                     protocols::Link::LoginCallback done) = 0;
};

class Connection final : public protocols::Link {
 public:
  /// What all connections share.
  struct Shared {
    Loop& loop;
    std::span<char> readBuffer;
    std::vector<Connection*> needFlush;
  };

  Connection(Shared& shared, Service& service, platform::FileDescriptor socket, admin::Peer peer, Duration patience);

  /// Writes what is waiting and decides what to wait for next. Call it once for each entry in Shared::needFlush.
  /// Returns false when the connection is over and should be destroyed, which it then is not listed there.
  bool flush();

  void stopReading() { mayRead_ = false; }
  void close(std::string_view reason);

  const admin::Peer& peer() const { return peer_; }
  const std::string& user() const { return *user_; }

  /// Why it ended, unless that was in an orderly way.
  std::optional<std::string> fault() const;

  platform::Instant now() const override { return shared_.loop.now(); }
  void wake() override;
  void login(protocols::Credentials credentials, LoginCallback done) override;

 private:
  enum class Phase {
    Open,
    Ending,     // its last output is being written
    Lingering,  // input is discarded until the client closes: closing on unread input would destroy that output
    Over
  };

  bool readOnce();
  void onAlarm();
  void writeOutput();
  bool writePending();
  void onBroken();
  void beginEnding();
  void advance();

  Shared& shared_;
  Service& service_;
  platform::FileDescriptor socket_;
  admin::Peer peer_;
  std::shared_ptr<std::string> user_ = std::make_shared<std::string>();  // shared with a login under way
  std::unique_ptr<Loop::Watch> watch_;
  Alarm alarm_;
  platform::Instant giveUpAt_;  // without a conversation, or once it has ended
  std::string output_;
  std::size_t written_ = 0;
  Phase phase_ = Phase::Open;
  bool listed_ = false;
  bool mayRead_ = true;
  bool inputEnded_ = false;
  bool blocked_ = false;  // the socket takes no more for now
  bool broken_ = false;   // nor ever will
  std::unique_ptr<protocols::Conversation> conversation_;
};

}  // namespace roost::server
