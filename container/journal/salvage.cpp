#include "journal/salvage.hpp"

#include <algorithm>

namespace roost::journal {

Salvage::Salvage(platform::Disk& disk) : files_(listSegments(disk)), segments_(disk) {
  std::erase_if(files_, [](const Segment& file) { return file.size == 0; });
  for (std::size_t index = 0; index < files_.size(); ++index) {
    Segment& file = files_[index];
    file.size = roundUp(file.size);
    if (index + 1 < files_.size()) file.size = std::min(file.size, files_[index + 1].start - file.start);
    segments_.add(file);
  }
  try {
    head_ = readHead(disk);
  } catch (const Damage& damage) {
    headFault_ = damage.finding();
    guessHead();
  }
}

// Takes the salt from the first batch that is where it says it is.
void Salvage::guessHead() {
  if (files_.empty()) return;
  const Position end = files_.back().end();
  const Buffer block(blockBytes);
  for (Position position = files_.front().start; position < end; position = nextCandidate(position)) {
    segments_.read(position, block.bytes());
    const auto header = load<BatchHeader>(block.data());
    if (header.position != position || header.payloadBytes == 0) continue;
    const Head guess{header.salt, position, end, end};
    if (const auto batch = Reader(segments_, guess).at(position); batch && batch->intact) {
      head_ = guess;
      return;
    }
  }
}

Position Salvage::nextCandidate(Position position) const {
  position += blockBytes;
  const auto file = std::ranges::upper_bound(files_, position, {}, &Segment::end);
  return file == files_.end() ? UINT64_MAX : std::max(position, file->start);
}

Position Salvage::findSyncedEnd() {
  Reader reader(segments_, head_);
  Position synced = headFault_ ? head_.start : head_.synced;
  for (Position position = head_.start; position < head_.end;) {
    const auto batch = reader.at(position);
    const bool intact = batch && batch->intact;
    if (intact) synced = std::max(synced, std::min(batch->header.synced, position));
    position = intact ? batch->next() : nextCandidate(position);
  }
  return synced;
}

void Salvage::visit(Visitor& visitor) {
  const Position syncedEnd = findSyncedEnd();
  Reader reader(segments_, head_);
  Position reached = head_.start;
  std::uint32_t run = 0;
  const auto passGap = [&](Position end) {
    if (reached < end) visitor.gap(reached, end - reached);
    reached = end;
  };
  for (Position position = reached;;) {
    const auto batch = reader.at(position);
    if (batch && batch->header.run >= run && (batch->intact || batch->next() <= syncedEnd)) {
      passGap(position);
      if (visitor.batch(*batch)) {
        if (batch->intact) run = batch->header.run;
        position = reached = batch->next();
        continue;
      }
    }
    if (position >= syncedEnd) break;
    position = std::min(nextCandidate(position), syncedEnd);
  }
  passGap(std::max(reached, syncedEnd));
}

}  // namespace roost::journal
