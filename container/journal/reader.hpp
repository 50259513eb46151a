// Reads a journal's batches in order, and tells a torn tail from corruption. It changes nothing. One thread.
#pragma once

#include "journal/buffer.hpp"
#include "journal/segments.hpp"

#include <functional>
#include <future>

namespace roost::journal {

struct Batch {
  BatchHeader header;
  std::string_view payload;  // valid until the reader is used again
  bool intact = false;

  Position payloadPosition() const { return header.position + sizeof header; }
  Position next() const { return header.position + header.storedBytes(); }
};

class Reader {
 public:
  Reader(Segments& segments, const Head& head, std::launch readsAhead = std::launch::deferred)
      : segments_(segments), head_(head), readsAhead_(readsAhead) {}

  /// The batch whose header is at `position`, unless what is there belongs to another time or journal.
  std::optional<Batch> at(Position position);

 private:
  const char* fetch(Position position, std::uint64_t size);
  void moveWindow(Position position, std::uint64_t size);
  Position nextEnd() const;
  Position limit() const { return head_.closed != 0 ? head_.synced : head_.end; }

  Segments& segments_;
  Head head_;
  std::launch readsAhead_;
  Buffer window_;
  const char* windowData_ = nullptr;
  Position windowStart_ = 0;
  Position windowEnd_ = 0;
  Buffer next_;  // what follows the window, after a gap for the start of a batch that crosses into it
  std::future<void> reading_;
};

struct Survey {
  std::optional<Head> head;            // empty for a journal that has not been made yet
  std::vector<std::string> leftovers;  // files outside the head's range, from a crash while adding or deleting them
};

/// Reads the head and adds the segments that it calls for. Throws Damage if one is missing or has the wrong size.
Survey survey(platform::Disk& disk, Segments& segments);

/// Shows each batch that counts and returns where they end. Throws Damage if they end below a synced position.
Position replay(Segments& segments, const Head& head, std::launch readsAhead,
                const std::function<void(const Batch&)>& visit);

}  // namespace roost::journal
