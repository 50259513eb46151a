// A message as JSON text, and back with nothing lost. docs/sending-and-receiving.md gives the format.
// The functions suit any thread, a MessageParser one thread at a time.
#pragma once

#include <roost/message.hpp>

#include <memory>
#include <string>
#include <string_view>

namespace roost::json {

/// Appends one JSON object, on one line with no line end.
void appendMessage(const roost_message& message, std::string& output);

/// Appends a map body as a plain JSON object, or a stream body as a plain array. Bytes inside become base64.
void appendCollection(const roost_message& message, std::string& output);

class MessageParser {
 public:
  MessageParser();
  ~MessageParser();

  /// Reads what appendMessage wrote, or as little as `{"body": "text"}`. Throws FormatError, naming the key at fault.
  /// The result borrows from the parser, until its next call.
  roost_message parseMessage(std::string_view text);

  /// A map message from a plain JSON object, or a stream message from a plain array.
  roost_message parseCollection(std::string_view text);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace roost::json
