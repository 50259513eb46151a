// A one-way stream of records through shared memory, for one writer and one reader at a time. A record that is larger
// than the ring passes through it in pieces. Each end keeps its own position privately and checks the other's, and
// records are copied out before they are looked at, so nothing in the memory can lead either end astray.
#pragma once

#include "platform/prefetch.hpp"

#include <atomic>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace roost::ipc {

/// The other side has written something that it never would if it were sound.
class Corruption : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr std::size_t maxRecordBytes = std::size_t{2} << 30;

struct RingMemory {
  std::atomic<std::uint64_t>* written;  // bytes, since the start
  std::atomic<std::uint64_t>* read;
  std::span<char> data;  // a power of two in size
};

/// The parts of one record.
using Pieces = std::initializer_list<std::string_view>;

/// Goes before each record.
struct Frame {
  std::uint32_t size;
  std::uint32_t complement;

  static Frame of(Pieces pieces) {
    std::size_t size = 0;
    for (const std::string_view piece : pieces) size += piece.size();
    return {static_cast<std::uint32_t>(size), ~static_cast<std::uint32_t>(size)};
  }
};

template <class Plain>
std::string_view bytesOf(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

class RingWriter {
 public:
  explicit RingWriter(RingMemory memory) : memory_(memory), limit_(memory.data.size()) {}

  /// Takes a record of up to maxRecordBytes. What does not fit waits in private memory for a later `publish`.
  [[gnu::always_inline]] void write(Pieces pieces) {
    const Frame frame = Frame::of(pieces);
    const std::size_t size = sizeof frame + frame.size;
    const std::size_t offset = position_ & (memory_.data.size() - 1);
    if (hasBacklog() || position_ + size > limit_ || offset + size > memory_.data.size()) return writeInParts(pieces);
    char* at = memory_.data.data() + offset;
    platform::prefetchForWriting(at, size);
    std::memcpy(at, &frame, sizeof frame);
    at += sizeof frame;
#pragma GCC unroll 5
    for (const std::string_view piece : pieces) {
      if (!piece.empty()) std::memcpy(at, piece.data(), piece.size());
      at += piece.size();
    }
    position_ += size;
  }

  /// Shows the reader all that fits. Returns whether anything is new.
  bool publish() {
    if (hasBacklog()) moveBacklog();
    if (published_ == position_) return false;
    memory_.written->store(published_ = position_);
    return true;
  }

  bool hasBacklog() const { return !backlog_.empty(); }

  /// These two, and `publish`, throw Corruption.
  std::size_t room();
  bool isAllRead() { return room() == memory_.data.size(); }

 private:
  void writeInParts(Pieces pieces);
  void moveBacklog();
  std::size_t copyIn(std::string_view bytes);

  RingMemory memory_;
  std::uint64_t position_ = 0;
  std::uint64_t published_ = 0;
  std::uint64_t limit_;  // the position up to which there was room when last seen
  std::string backlog_;
  std::size_t backlogMoved_ = 0;
};

class RingReader {
 public:
  explicit RingReader(RingMemory memory) : memory_(memory) {}

  /// Replaces `record` with the next one, if all of that has arrived. Throws Corruption.
  bool read(std::string& record);

  /// Whether `read` would find bytes, though perhaps not a whole record. Throws Corruption.
  bool hasBytes() { return available(1) != 0; }

  /// Whether part of a record has been read. Its writer may be waiting for room.
  bool isMidRecord() const { return !partial_.empty(); }

  /// Gives the writer the room of what has been read.
  void release(std::memory_order order = std::memory_order_seq_cst) { memory_.read->store(position_, order); }

 private:
  std::size_t available(std::size_t wanted) {
    if (limit_ - position_ < wanted) refresh();
    return limit_ - position_;
  }
  void refresh();
  bool readInParts(std::string& record);
  bool gather(std::size_t size);

  RingMemory memory_;
  std::uint64_t position_ = 0;
  std::uint64_t limit_ = 0;
  std::string partial_;  // from its frame on
};

/// Frees a buffer that a large message has stretched.
inline void trim(std::string& buffer) {
  if (buffer.capacity() > (std::size_t{2} << 20)) std::string().swap(buffer);
}

}  // namespace roost::ipc
