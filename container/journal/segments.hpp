// The segment files as one range of positions. Any thread may read and look up; one thread at a time changes them.
#pragma once

#include "journal/format.hpp"

#include <deque>
#include <mutex>

namespace roost::journal {

struct Segment {
  Position start = 0;
  std::uint64_t size = 0;
  Position end() const { return start + size; }
};

/// The segment files in a folder, in order.
std::vector<Segment> listSegments(platform::Disk& disk);

class Segments {
 public:
  explicit Segments(platform::Disk& disk) : disk_(disk) {}

  /// Takes in a file that exists. Segments are added in order.
  void add(Segment segment);

  /// Makes, syncs and adds a file. Returns false if the disk has no room.
  bool create(Segment segment);

  /// Renames the oldest file so that it begins at `start`, after all others.
  void recycleOldest(Position start);
  void removeOldest();
  void removeNewest();

  std::optional<Segment> oldest() const;
  std::optional<Segment> newest() const;
  std::optional<Segment> find(Position position) const;
  std::uint64_t largestBytes() const;
  std::size_t count() const;

  /// "data/journal/0000000000400000.segment at offset 8192"
  std::string describe(Position position) const;

  /// What no file holds reads as zeros.
  void read(Position position, std::span<char> bytes);
  void write(Position position, std::span<const char> bytes);

  /// Has the next sync() cover what an earlier process wrote there.
  void distrust(Position from, Position to);
  void sync();

 private:
  using File = std::shared_ptr<platform::Disk::File>;
  struct Opened {
    Position start;
    File file;
  };

  std::deque<Segment>::const_iterator firstEndingAfter(Position position) const;
  File open(const Segment& segment);
  platform::Disk::File& openForWriting(const Segment& segment);
  Segment takeOldest();
  void close(const Segment& segment);

  platform::Disk& disk_;
  std::vector<Opened> unsynced_;

  mutable std::mutex mutex_;
  std::deque<Segment> segments_;
  std::deque<Opened> opened_;
};

}  // namespace roost::journal
