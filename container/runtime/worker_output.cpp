#include "runtime/worker_output.hpp"

#include "wire/utf8.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

namespace roost::runtime {
namespace {

constexpr std::size_t pipeBytes = 64 << 10;
constexpr std::size_t longestLine = 4 << 10;

}  // namespace

WorkerOutput::WorkerOutput(platform::EventLoop& loop, const std::string& library)
    : loop_(loop),
      library_(library),
      throttle_(loop, library, "lines of output", {.linesPerSecond = 100, .burst = 1000}) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) platform::throwErrno("cannot make a pipe for a worker's output");
  outlet_ = platform::FileDescriptor(ends[0]);
  inlet_ = platform::FileDescriptor(ends[1]);
  ::fcntl(outlet_.get(), F_SETFL, O_NONBLOCK);
  readable_ = loop_.whenReadable(outlet_.get(), [this] { onReadable(); });
}

void WorkerOutput::onReadable() {
  if (!readSome()) return;
  // Reading a pipeful each millisecond at most makes a flood slow the worker and not the container.
  readable_.reset();
  rest_ = loop_.after(std::chrono::milliseconds(1), [this] {
    readable_ = loop_.whenReadable(outlet_.get(), [this] { onReadable(); });
    onReadable();
  });
}

/// Returns whether there was anything.
bool WorkerOutput::readSome() {
  std::array<char, pipeBytes> bytes;
  const ssize_t size = TEMP_FAILURE_RETRY(::read(outlet_.get(), bytes.data(), bytes.size()));
  if (size > 0) take({bytes.data(), static_cast<std::size_t>(size)});
  if (size == 0) readable_.reset();
  return size > 0;
}

void WorkerOutput::finish() {
  readSome();
  if (!line_.empty() && throttle_.admit()) endLine();
  readable_.reset();
  rest_.reset();
}

void WorkerOutput::take(std::string_view text) {
  for (std::size_t end = text.find('\n'); end != text.npos; end = text.find('\n')) {
    if (!throttle_.admit()) {
      throttle_.countDropped(std::ranges::count(text, '\n') - 1);
      line_.clear();
      text.remove_prefix(text.rfind('\n') + 1);
      break;
    }
    line_ += text.substr(0, std::min(end, longestLine - line_.size()));
    endLine();
    text.remove_prefix(end + 1);
  }
  line_ += text.substr(0, longestLine - line_.size());
}

void WorkerOutput::endLine() {
  if (line_.ends_with('\r')) line_.pop_back();
  const std::string text = wire::repairUtf8(line_);
  if (text.starts_with("SUMMARY: ") && text.contains("Sanitizer")) sanitizerSummary_ = text;
  if (!text.empty()) log::write(log::Level::Info, {.library = library_}, text);
  line_.clear();
}

}  // namespace roost::runtime
