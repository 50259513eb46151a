#include "journal/reader.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace roost::journal {
namespace {

constexpr std::uint64_t windowBytes = 1 << 20;
constexpr std::uint64_t gapBytes = 1 << 20;

// Whether a batch beyond `position` was written after `position` had been synced.
bool wasSynced(Reader& reader, const Head& head, Position position) {
  if (position < head.synced) return true;
  if (head.closed != 0) return false;
  for (Position later = position + blockBytes; later < head.end; later += blockBytes) {
    const auto batch = reader.at(later);
    if (batch && batch->intact && batch->header.synced > position) return true;
  }
  return false;
}

[[noreturn]] void throwGap(platform::Disk& disk, const std::optional<Segment>& before, Position position) {
  if (!before) {
    throw Damage(fmt::format("the oldest segment, {} or the one with the nearest lower number, is missing or empty",
                             disk.pathOf(segmentName(position))));
  }
  throw Damage(fmt::format("{} is missing, or {} is cut short at offset {}", disk.pathOf(segmentName(position)),
                           segmentName(before->start), before->size));
}

}  // namespace

std::optional<Batch> Reader::at(Position position) {
  if (position >= limit()) return std::nullopt;
  const auto header = load<BatchHeader>(fetch(position, blockBytes));
  const bool belongs =
      header.salt == head_.salt && header.position == position && (position < head_.synced || header.run == head_.run);
  if (!belongs || header.storedBytes() > limit() - position) return std::nullopt;
  const char* bytes = fetch(position, header.storedBytes());
  return Batch{header, {bytes + sizeof header, header.payloadBytes}, isIntact(bytes)};
}

const char* Reader::fetch(Position position, std::uint64_t size) {
  if (position < windowStart_ || position + size > windowEnd_) moveWindow(position, size);
  return windowData_ + (position - windowStart_);
}

Position Reader::nextEnd() const { return std::min(windowEnd_ + windowBytes, limit()); }

void Reader::moveWindow(Position position, std::uint64_t size) {
  const bool follows = windowData_ != nullptr && position >= windowStart_ && position <= windowEnd_ &&
                       windowEnd_ - position <= gapBytes && position + size <= nextEnd();
  if (follows && reading_.valid()) {
    reading_.get();
    const std::uint64_t keptBytes = windowEnd_ - position;
    char* const data = next_.data() + gapBytes - keptBytes;
    std::copy_n(windowData_ + (position - windowStart_), keptBytes, data);
    std::swap(window_, next_);
    windowData_ = data;
    windowEnd_ = nextEnd();
  } else {
    reading_ = {};
    size = std::min(std::max(size, windowBytes), limit() - position);
    if (window_.size() < size) window_ = Buffer(size);
    segments_.read(position, window_.bytes().first(size));
    windowData_ = window_.data();
    windowEnd_ = position + size;
  }
  windowStart_ = position;
  if (!follows || windowEnd_ == limit()) return;
  if (next_.size() < gapBytes + windowBytes) next_ = Buffer(gapBytes + windowBytes);
  reading_ = std::async(readsAhead_, &Segments::read, &segments_, windowEnd_,
                        next_.bytes().subspan(gapBytes, nextEnd() - windowEnd_));
}

Survey survey(platform::Disk& disk, Segments& segments) {
  const std::vector<Segment> found = listSegments(disk);
  if (found.empty() && !hasHead(disk)) return {};

  const Head head = readHead(disk);
  Survey survey{head, {}};
  Position reached = head.start;
  for (const Segment& segment : found) {
    const auto before = segments.newest();
    if (segment.start >= head.end || (segment.start < head.start && segment.end() <= head.start)) {
      survey.leftovers.push_back(segmentName(segment.start));
      continue;
    }
    if (segment.start > reached) throwGap(disk, before, reached);
    if ((before && segment.start < reached) || segment.size % blockBytes != 0 || segment.size == 0 ||
        segment.end() > head.end) {
      throw Damage(fmt::format("{} ends at offset {}, which does not fit the other segments",
                               disk.pathOf(segmentName(segment.start)), segment.size));
    }
    segments.add(segment);
    reached = segment.end();
  }
  if (reached < head.end) throwGap(disk, segments.newest(), reached);
  return survey;
}

Position replay(Segments& segments, const Head& head, std::launch readsAhead,
                const std::function<void(const Batch&)>& visit) {
  Reader reader(segments, head, readsAhead);
  Position position = head.start;
  for (auto batch = reader.at(position); batch && batch->intact; batch = reader.at(position)) {
    visit(*batch);
    position = batch->next();
  }
  if (wasSynced(reader, head, position)) {
    throw Damage("the batch in " + segments.describe(position) + " was synced but fails its checksum");
  }
  return position;
}

}  // namespace roost::journal
