// OpenWire frames to commands and back: loose encoding with no cache and no stack traces, which negotiation.hpp
// imposes on any peer. Whatever is malformed or cannot be encoded throws roost::FormatError with the reason.
// The functions suit any thread, a Decoder one thread at a time.
#pragma once

#include "openwire/commands.hpp"
#include "openwire/scratch.hpp"

#include <roost/value.hpp>

#include <string>

namespace roost::openwire {

inline constexpr int oldestVersion = 9;
inline constexpr int newestVersion = 12;

/// The size of the frame that `input` starts with, its four length bytes included; 0 while those are incomplete.
/// Throws when the length is not positive or is above `maxFrameBytes`, so call it before making room for the rest.
std::size_t frameSize(std::string_view input, std::size_t maxFrameBytes);

/// Removes the first frame from `input` and returns it, or returns nothing while it is incomplete.
inline std::optional<std::string_view> takeFrame(std::string_view& input, std::size_t maxFrameBytes) {
  const std::size_t size = frameSize(input, maxFrameBytes);
  if (size == 0 || size > input.size()) return std::nullopt;
  return detail::take(input, size);
}

class Decoder {
 public:
  /// Reads one whole frame. The result is valid until the next call, and as long as `frame` is.
  const Command& decode(std::string_view frame, int version);

 private:
  Command command_;
  Scratch scratch_;
};

/// Appends one frame to `output`, or throws and leaves it as it was.
void encode(const Command& command, int version, std::string& output);

/// The same, with no copy into a Command.
void encode(const Message& message, int version, std::string& output);
void encode(const MessageDispatch& dispatch, int version, std::string& output);

}  // namespace roost::openwire
