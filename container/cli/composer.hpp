// Makes messages from bodies and the options of `send` and `request`. For the main thread.
#pragma once

#include "cli/command.hpp"
#include "json/message_json.hpp"

#include <roost/outgoing_message.hpp>

namespace roost::cli {

class Composer {
 public:
  enum class Input { Body, Json };

  /// Throws when an option's value is wrong.
  Composer(const Invocation& invocation, Input input);

  /// The options override what JSON says. `ordinal` counts from 1 among many messages, and is 0 for a single one.
  /// The result borrows from `input` and from the composer, until its next call.
  roost_message compose(std::string_view input, std::uint64_t ordinal);

 private:
  roost_message overlay(roost_message message, const roost_message& options);

  Input input_;
  bool newIds_;
  bool asBytes_;
  bool mayBeBytes_;
  bool hasPriority_;
  bool hasTimeToLive_;
  OutgoingMessage options_ = emptyMessage();
  json::MessageParser parser_;
  std::string dedupId_;
  std::string properties_;
};

}  // namespace roost::cli
