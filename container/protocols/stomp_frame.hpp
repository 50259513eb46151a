// STOMP frames to values and back. Whatever is malformed throws FormatError. One thread at a time; private to this
// module.
#pragma once

#include "openwire/scratch.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace roost::protocols::stomp {

enum class Version { V10, V11, V12 };

struct Header {
  std::string_view name;
  std::string_view value;
};

struct Frame {
  std::string_view command;     // empty for a heart-beat
  std::vector<Header> headers;  // of those with one name, only the first
  std::string_view body;

  std::optional<std::string_view> find(std::string_view name) const;
  std::string_view get(std::string_view name) const { return find(name).value_or(""); }
  std::string_view require(std::string_view name) const;
  std::optional<bool> flag(std::string_view name) const;
  std::optional<std::int64_t> number(std::string_view name, std::int64_t least, std::int64_t most) const;
};

/// `what` names the text in the error.
std::int64_t parseNumber(std::string_view what, std::string_view text, std::int64_t least, std::int64_t most);

/// A client's text, short enough for an error.
std::string quote(std::string_view text);

std::string_view trim(std::string_view text);

/// Removes and returns what stands before the first `separator`, which goes too; with none, all of `text`.
std::string_view takeUntil(std::string_view& text, char separator);

class FrameReader {
 public:
  /// The size of the frame that `input` starts with, or 0 while it is incomplete. It goes on from where the last call
  /// stopped, so until a frame is complete `input` may only grow.
  std::size_t measure(std::string_view input, std::size_t maxHeadBytes, std::size_t maxBodyBytes);

  /// Reads the frame just measured. The result is valid until the next call, and as long as `bytes` is.
  const Frame& parse(std::string_view bytes, Version version);

 private:
  struct Progress {
    std::size_t scanned = 0;
    std::size_t lineStart = 0;
    std::size_t bodyStart = 0;
    std::optional<std::size_t> contentLength;
  };

  void scanHead(std::string_view input, std::size_t maxBodyBytes);
  std::string_view unescape(std::string_view text);

  Progress progress_;
  std::size_t headBytes_ = 0;
  Frame frame_;
  openwire::Scratch scratch_;
};

/// Appends one frame to a string.
class FrameWriter {
 public:
  FrameWriter(std::string& output, Version version, std::string_view command);

  FrameWriter& header(std::string_view name, std::string_view value);
  FrameWriter& header(std::string_view name, std::int64_t value);
  FrameWriter& headerIfSet(std::string_view name, std::string_view value);
  void finish(std::string_view body = {});

 private:
  void escape(std::string_view text, bool isName);

  std::string& output_;
  Version version_;
};

}  // namespace roost::protocols::stomp
