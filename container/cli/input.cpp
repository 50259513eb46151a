#include "cli/input.hpp"

#include "platform/files.hpp"
#include "wire/utf8.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>

namespace roost::cli {
namespace {

constexpr std::size_t maxMessageBytes = 1 << 30;

}  // namespace

Input::Input(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? platform::FileDescriptor(::dup(STDIN_FILENO)) : platform::openFile(path, O_RDONLY)) {
  struct stat status{};
  if (::fstat(file_.get(), &status) != 0) platform::throwErrno("cannot read " + name_);
  if (S_ISREG(status.st_mode)) start_ = ::lseek(file_.get(), 0, SEEK_CUR);
}

void Input::rewind() {
  if (::lseek(file_.get(), start_, SEEK_SET) < 0) platform::throwErrno("cannot read " + name_ + " again");
  buffer_.clear();
  taken_ = lineNumber_ = 0;
  ended_ = false;
}

bool Input::fill() {
  if (ended_) return false;
  buffer_.erase(0, std::exchange(taken_, 0));
  if (buffer_.size() > maxMessageBytes) throw std::runtime_error(place() + ": a message is larger than 1 GiB");
  std::array<char, 128 << 10> piece;
  const ssize_t size = TEMP_FAILURE_RETRY(::read(file_.get(), piece.data(), piece.size()));
  if (size < 0) platform::throwErrno("cannot read " + name_);
  buffer_.append(piece.data(), std::size_t(size));
  ended_ = size == 0;
  return !ended_;
}

std::string_view Input::whole() {
  lineNumber_ = 1;
  while (fill()) {
  }
  return buffer_;
}

std::optional<std::string_view> Input::nextRawLine() {
  ++lineNumber_;
  for (std::size_t searched = 0;;) {
    const std::string_view rest = std::string_view(buffer_).substr(taken_);
    if (const std::size_t end = rest.find('\n', searched); end != std::string_view::npos) {
      taken_ += end + 1;
      return rest.substr(0, end);
    }
    searched = rest.size();
    if (fill()) continue;
    if (searched == 0) return std::nullopt;
    return std::string_view(buffer_).substr(std::exchange(taken_, buffer_.size()));
  }
}

std::optional<std::string_view> Input::nextLine() {
  while (std::optional<std::string_view> line = nextRawLine()) {
    // On any line, since files get joined.
    if (constexpr std::string_view mark = "\xEF\xBB\xBF"; line->starts_with(mark)) line->remove_prefix(mark.size());
    while (line->ends_with('\r')) line->remove_suffix(1);
    if (!wire::isUtf8(*line)) {
      const bool wide = lineNumber_ == 1 && (line->starts_with("\xFF\xFE") || line->starts_with("\xFE\xFF"));
      throw std::runtime_error(place() + ": the line is not UTF-8" +
                               (wide ? " but UTF-16; convert the file, as with iconv -f UTF-16 -t UTF-8" : ""));
    }
    if (line->find_first_not_of(" \t") != std::string_view::npos) return line;
  }
  return std::nullopt;
}

}  // namespace roost::cli
