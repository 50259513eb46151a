// Between STOMP's frames and destinations and Roost's, for one connection, by ActiveMQ's conventions. Broker thread
// only; private to this module.
#pragma once

#include "json/message_json.hpp"
#include "protocols/stomp_frame.hpp"

#include <functional>
#include <map>

namespace roost::protocols::stomp {

class Translator {
 public:
  /// `connectionId` is unique. `createTemporary` is called when the client first mentions a temporary destination.
  Translator(std::string connectionId, std::function<void(const Destination&)> createTemporary)
      : connectionId_(std::move(connectionId)), createTemporary_(std::move(createTemporary)) {}

  const std::string& connectionId() const { return connectionId_; }

  Destination readDestination(std::string_view text);

  /// The result borrows from the frame, and from this until the next call. Throws FormatError.
  roost_message readSend(const Frame& frame, Timestamp now);

  /// Adds the message's headers and body to a MESSAGE frame, and finishes it. Throws FormatError.
  void writeMessage(const roost_message& message, FrameWriter& frame);

 private:
  roost_destination readMember(std::string_view text);
  roost_destination readDestination(std::string_view text, std::string& storage);
  roost_message readBody(const Frame& frame);
  void readProperties(const Frame& frame, roost_message& message);
  std::string_view spell(const roost_destination& destination);
  void writeProperties(const roost_message& message, FrameWriter& frame);

  const std::string connectionId_;
  const std::function<void(const Destination&)> createTemporary_;
  std::map<std::string, Destination, std::less<>> temporaries_;     // by the client's name for them
  std::map<std::string, std::string, std::less<>> temporaryNames_;  // the other way
  std::int64_t lastMessage_ = 0;
  std::unique_ptr<json::MessageParser> parser_;
  std::string id_;
  std::string destination_;
  std::string replyTo_;
  std::string properties_;
  std::string spelling_;
};

}  // namespace roost::protocols::stomp
