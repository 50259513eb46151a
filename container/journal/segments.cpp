#include "journal/segments.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace roost::journal {
namespace {
constexpr std::size_t mostOpenFiles = 16;
}

std::vector<Segment> listSegments(platform::Disk& disk) {
  std::vector<Segment> segments;
  for (const auto& file : disk.list()) {
    if (const auto start = segmentStart(file.name)) segments.push_back({*start, file.size});
  }
  std::ranges::sort(segments, {}, &Segment::start);
  return segments;
}

void Segments::add(Segment segment) {
  const std::lock_guard lock(mutex_);
  segments_.push_back(segment);
}

bool Segments::create(Segment segment) {
  const File file = disk_.create(segmentName(segment.start), segment.size);
  if (!file) return false;
  file->sync();
  add(segment);
  return true;
}

void Segments::recycleOldest(Position start) {
  const Segment old = takeOldest();
  close(old);
  disk_.rename(segmentName(old.start), segmentName(start));
  add({start, old.size});
}

void Segments::removeOldest() {
  const Segment old = takeOldest();
  close(old);
  disk_.remove(segmentName(old.start));
}

void Segments::removeNewest() {
  std::unique_lock lock(mutex_);
  const Segment unused = segments_.back();
  segments_.pop_back();
  lock.unlock();
  close(unused);
  disk_.remove(segmentName(unused.start));
}

std::optional<Segment> Segments::oldest() const {
  const std::lock_guard lock(mutex_);
  return segments_.empty() ? std::nullopt : std::optional(segments_.front());
}

std::optional<Segment> Segments::newest() const {
  const std::lock_guard lock(mutex_);
  return segments_.empty() ? std::nullopt : std::optional(segments_.back());
}

std::optional<Segment> Segments::find(Position position) const {
  const std::lock_guard lock(mutex_);
  const auto found = firstEndingAfter(position);
  return found == segments_.end() || found->start > position ? std::nullopt : std::optional(*found);
}

std::uint64_t Segments::largestBytes() const {
  const std::lock_guard lock(mutex_);
  return segments_.empty() ? 0 : std::ranges::max(segments_, {}, &Segment::size).size;
}

std::size_t Segments::count() const {
  const std::lock_guard lock(mutex_);
  return segments_.size();
}

std::string Segments::describe(Position position) const {
  const Position start = find(position).value_or(Segment{position}).start;
  return fmt::format("{} at offset {}", disk_.pathOf(segmentName(start)), position - start);
}

void Segments::read(Position position, std::span<char> bytes) {
  while (!bytes.empty()) {
    const auto segment = find(position);
    const auto part = bytes.first(segment ? std::min(bytes.size(), segment->end() - position) : blockBytes);
    if (segment) {
      open(*segment)->read(position - segment->start, part);
    } else {
      std::ranges::fill(part, 0);
    }
    position += part.size();
    bytes = bytes.subspan(part.size());
  }
}

void Segments::write(Position position, std::span<const char> bytes) {
  while (!bytes.empty()) {
    const Segment segment = find(position).value();
    const auto part = bytes.first(std::min(bytes.size(), segment.end() - position));
    openForWriting(segment).write(position - segment.start, part);
    position += part.size();
    bytes = bytes.subspan(part.size());
  }
}

void Segments::distrust(Position from, Position to) {
  while (from < to) {
    const Segment segment = find(from).value();
    openForWriting(segment);
    from = segment.end();
  }
}

void Segments::sync() {
  for (const Opened& opened : unsynced_) opened.file->sync();
  unsynced_.clear();
}

std::deque<Segment>::const_iterator Segments::firstEndingAfter(Position position) const {
  return std::ranges::upper_bound(segments_, position, {}, &Segment::end);
}

Segments::File Segments::open(const Segment& segment) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(opened_, segment.start, &Opened::start);
  if (found != opened_.end()) return found->file;
  if (opened_.size() == mostOpenFiles) opened_.pop_front();
  return opened_.emplace_back(Opened{segment.start, disk_.open(segmentName(segment.start))}).file;
}

// A file stays open from a write to its sync, or the sync might not hear of the write's failure.
platform::Disk::File& Segments::openForWriting(const Segment& segment) {
  if (unsynced_.empty() || unsynced_.back().start != segment.start) {
    if (unsynced_.size() == mostOpenFiles) sync();
    unsynced_.push_back({segment.start, open(segment)});
  }
  return *unsynced_.back().file;
}

Segment Segments::takeOldest() {
  const std::lock_guard lock(mutex_);
  const Segment old = segments_.front();
  segments_.pop_front();
  return old;
}

void Segments::close(const Segment& segment) {
  const std::lock_guard lock(mutex_);
  std::erase_if(opened_, [&](const Opened& opened) { return opened.start == segment.start; });
}

}  // namespace roost::journal
