#include "ipc/ring.hpp"

#include "posix/huge_pages.hpp"

#include <algorithm>

namespace roost::ipc {
namespace {

std::size_t recordSize(const char* frameBytes) {
  Frame frame;
  std::memcpy(&frame, frameBytes, sizeof frame);
  if (frame.complement != ~frame.size || frame.size > maxRecordBytes) throw Corruption("a record's size is damaged");
  return frame.size;
}

}  // namespace

std::size_t RingWriter::room() {
  const std::uint64_t read = memory_.read->load();
  if (read > published_ || read + memory_.data.size() < limit_) throw Corruption("a ring's read position is damaged");
  limit_ = read + memory_.data.size();
  return limit_ - position_;
}

std::size_t RingWriter::copyIn(std::string_view bytes) {
  const std::size_t size = std::min<std::size_t>(bytes.size(), limit_ - position_);
  const std::size_t offset = position_ & (memory_.data.size() - 1);
  const std::size_t beforeEnd = std::min(size, memory_.data.size() - offset);
  std::copy_n(bytes.data(), beforeEnd, memory_.data.data() + offset);
  std::copy_n(bytes.data() + beforeEnd, size - beforeEnd, memory_.data.data());
  position_ += size;
  return size;
}

void RingWriter::writeInParts(Pieces pieces) {
  // A damaged read position is left for `publish` to report, so that writing never throws.
  const std::uint64_t read = memory_.read->load();
  if (read <= published_) limit_ = std::max(limit_, read + memory_.data.size());
  const auto add = [this](std::string_view bytes) {
    if (!hasBacklog()) bytes.remove_prefix(copyIn(bytes));
    posix::prepareToGrow(backlog_, bytes.size());
    backlog_.append(bytes);
  };
  add(bytesOf(Frame::of(pieces)));
  for (const std::string_view piece : pieces) add(piece);
}

void RingWriter::moveBacklog() {
  room();
  backlogMoved_ += copyIn(std::string_view(backlog_).substr(backlogMoved_));
  if (backlogMoved_ < backlog_.size()) return;
  backlogMoved_ = 0;
  backlog_.clear();
  trim(backlog_);
}

void RingReader::refresh() {
  const std::uint64_t written = memory_.written->load();
  if (written < limit_ || written - position_ > memory_.data.size()) {
    throw Corruption("a ring's write position is damaged");
  }
  limit_ = written;
}

bool RingReader::read(std::string& record) {
  const std::size_t bytes = available(sizeof(Frame));
  if (bytes == 0) return false;
  const std::size_t offset = position_ & (memory_.data.size() - 1);
  const std::size_t contiguous = std::min(bytes, memory_.data.size() - offset);
  if (isMidRecord() || contiguous < sizeof(Frame)) return readInParts(record);
  const char* const frame = memory_.data.data() + offset;
  const std::size_t size = recordSize(frame);
  if (contiguous - sizeof(Frame) < size) return readInParts(record);
  record.clear();
  record.append(frame + sizeof(Frame), size);
  position_ += sizeof(Frame) + size;
  return true;
}

bool RingReader::readInParts(std::string& record) {
  if (!gather(sizeof(Frame)) || !gather(sizeof(Frame) + recordSize(partial_.data()))) return false;
  partial_.erase(0, sizeof(Frame));
  record.swap(partial_);
  partial_.clear();
  trim(partial_);
  return true;
}

bool RingReader::gather(std::size_t size) {
  while (partial_.size() < size) {
    const std::size_t missing = size - partial_.size();
    const std::size_t offset = position_ & (memory_.data.size() - 1);
    const std::size_t piece = std::min({missing, available(missing), memory_.data.size() - offset});
    if (piece == 0) return false;
    posix::prepareToGrow(partial_, piece);
    partial_.append(memory_.data.data() + offset, piece);
    position_ += piece;
  }
  return true;
}

}  // namespace roost::ipc
