#include "protocols/stomp_frame.hpp"

#include "wire/utf8.hpp"

#include <roost/value.hpp>

#include <algorithm>

namespace roost::protocols::stomp {
namespace {

constexpr std::size_t maxHeaders = 1'000;
constexpr std::size_t npos = std::string_view::npos;

std::string_view withoutReturn(std::string_view line) { return line.substr(0, line.size() - line.ends_with('\r')); }

[[noreturn]] void refuseSize(const char* what, std::size_t limit) {
  throw FormatError(std::string(what) + " larger than the limit of " + std::to_string(limit) + " bytes");
}

}  // namespace

std::string quote(std::string_view text) {
  constexpr std::size_t shownBytes = 80;
  return '"' + wire::repairUtf8(text.substr(0, shownBytes)) + (text.size() > shownBytes ? "...\"" : "\"");
}

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::string_view takeUntil(std::string_view& text, char separator) {
  const std::string_view front = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(front.size() + 1, text.size()));
  return front;
}

std::int64_t parseNumber(std::string_view what, std::string_view text, std::int64_t least, std::int64_t most) {
  text = trim(text);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc() && end == text.end() && number >= least && number <= most) return number;
  throw FormatError(std::string(what) + " must be a whole number from " + std::to_string(least) + " to " +
                    std::to_string(most) + ", not " + quote(text));
}

std::optional<std::string_view> Frame::find(std::string_view name) const {
  const auto found = std::ranges::find(headers, name, &Header::name);
  return found == headers.end() ? std::nullopt : std::optional(found->value);
}

std::string_view Frame::require(std::string_view name) const {
  const std::string_view value = get(name);
  if (value.empty()) throw FormatError(std::string(command) + " needs the header " + quote(name));
  return value;
}

std::optional<bool> Frame::flag(std::string_view name) const {
  const std::optional<std::string_view> text = find(name);
  if (!text) return std::nullopt;
  std::string word(trim(*text));
  for (char& letter : word) letter |= ' ';  // Python writes True and False
  if (word == "true" || word == "false") return word == "true";
  throw FormatError(std::string(name) + " must be true or false, not " + quote(*text));
}

std::optional<std::int64_t> Frame::number(std::string_view name, std::int64_t least, std::int64_t most) const {
  const std::optional<std::string_view> text = find(name);
  return text ? std::optional(parseNumber(name, *text, least, most)) : std::nullopt;
}

void FrameReader::scanHead(std::string_view input, std::size_t maxBodyBytes) {
  constexpr std::string_view lengthHeader = "content-length:";
  while (progress_.bodyStart == 0 && progress_.scanned < input.size()) {
    const std::size_t end = input.find('\n', progress_.scanned);
    if (input.substr(progress_.scanned, end - progress_.scanned).contains('\0')) {
      throw FormatError("a frame has a NUL before the blank line that ends its headers");
    }
    progress_.scanned = end == npos ? input.size() : end + 1;
    if (end == npos) return;
    const std::string_view line = withoutReturn(input.substr(progress_.lineStart, end - progress_.lineStart));
    progress_.lineStart = end + 1;
    if (line.empty()) progress_.bodyStart = end + 1;
    if (!progress_.contentLength && line.starts_with(lengthHeader)) {
      progress_.contentLength = parseNumber("content-length", line.substr(lengthHeader.size()), 0, INT64_MAX);
      if (*progress_.contentLength > maxBodyBytes) refuseSize("a frame's body is", maxBodyBytes);
    }
  }
}

std::size_t FrameReader::measure(std::string_view input, std::size_t maxHeadBytes, std::size_t maxBodyBytes) {
  if (const std::size_t blank = std::min(input.find_first_not_of("\r\n"), input.size()); blank > 0) {
    headBytes_ = 0;
    return blank;
  }
  scanHead(input.substr(0, maxHeadBytes), maxBodyBytes);
  if (progress_.bodyStart == 0) {
    if (input.size() >= maxHeadBytes) refuseSize("a frame's headers are", maxHeadBytes);
    return 0;
  }
  const std::size_t end =
      progress_.contentLength ? progress_.bodyStart + *progress_.contentLength : input.find('\0', progress_.scanned);
  progress_.scanned = input.size();
  if (std::min(end, input.size()) - progress_.bodyStart > maxBodyBytes) refuseSize("a frame's body is", maxBodyBytes);
  if (end >= input.size()) return 0;
  if (input[end] != '\0') throw FormatError("a frame's body is longer than its content-length, which counts bytes");
  headBytes_ = std::exchange(progress_, {}).bodyStart;
  return end + 1;
}

const Frame& FrameReader::parse(std::string_view bytes, Version version) {
  scratch_.reset();
  frame_.headers.clear();
  std::string_view head = bytes.substr(0, headBytes_);
  if (!wire::isUtf8(head)) throw FormatError("a frame's headers are not UTF-8");
  frame_.body = bytes.substr(headBytes_, bytes.size() - headBytes_ - 1);
  frame_.command = withoutReturn(takeUntil(head, '\n'));
  for (std::size_t count = 1;; ++count) {
    std::string_view line = withoutReturn(takeUntil(head, '\n'));
    if (line.empty()) return frame_;
    if (count > maxHeaders) throw FormatError("a frame has more than " + std::to_string(maxHeaders) + " headers");
    const std::size_t colon = line.find(':');
    if (colon == npos || colon == 0) throw FormatError("the header " + quote(line) + " is not name:value");
    Header header{line.substr(0, colon), line.substr(colon + 1)};
    if (version == Version::V10) {
      header = {trim(header.name), trim(header.value)};
    } else if (frame_.command != "CONNECT") {
      header = {unescape(header.name), unescape(header.value)};
    }
    if (!frame_.find(header.name)) frame_.headers.push_back(header);
  }
}

std::string_view FrameReader::unescape(std::string_view text) {
  if (!text.contains('\\')) return text;
  std::string& plain = scratch_.next();
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\\') {
      plain += text[at];
      continue;
    }
    const std::size_t known = ++at < text.size() ? std::string_view("nrc\\").find(text[at]) : npos;
    if (known == npos)
      throw FormatError("the header text " + quote(text) + " has an unknown escape; write \\\\ for \\");
    plain += "\n\r:\\"[known];
  }
  return plain;
}

FrameWriter::FrameWriter(std::string& output, Version version, std::string_view command)
    : output_(output), version_(version) {
  output_.append(command).push_back('\n');
}

FrameWriter& FrameWriter::header(std::string_view name, std::string_view value) {
  escape(name, true);
  output_.push_back(':');
  escape(value, false);
  output_.push_back('\n');
  return *this;
}

FrameWriter& FrameWriter::header(std::string_view name, std::int64_t value) {
  std::array<char, 20> digits;
  return header(name, {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr});
}

FrameWriter& FrameWriter::headerIfSet(std::string_view name, std::string_view value) {
  return value.empty() ? *this : header(name, value);
}

void FrameWriter::finish(std::string_view body) {
  output_.push_back('\n');
  output_.append(body).append({'\0', '\n'});
}

// Version 1.0 has no escapes, but what would break the frame is written as later versions write it.
void FrameWriter::escape(std::string_view text, bool isName) {
  const bool escapes = version_ != Version::V10;
  std::size_t written = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    std::string_view spelling;
    switch (text[at]) {
      case '\n': spelling = "\\n"; break;
      case '\r': spelling = version_ == Version::V11 ? "" : "\\r"; break;
      case ':': spelling = escapes || isName ? "\\c" : ""; break;
      case '\\': spelling = escapes ? "\\\\" : ""; break;
      case '\0': spelling = "\uFFFD"; break;
      default: continue;
    }
    if (spelling.empty()) continue;
    output_.append(text.substr(written, at - written)).append(spelling);
    written = at + 1;
  }
  output_.append(text.substr(written));
}

}  // namespace roost::protocols::stomp
