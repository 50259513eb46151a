#include "journal/cache.hpp"

#include <algorithm>

namespace roost::journal {
namespace {

constexpr std::size_t scatteredReadBytes = 32 << 10;  // takes hardly longer than one block
constexpr std::size_t spareChunks = 6;
constexpr std::size_t leastChunksToReadAhead = 6;  // of the budget

}  // namespace

std::span<char> Cache::addChunk(Position start, std::size_t size, std::string_view carried) {
  Buffer buffer = obtain(std::max(chunkBytes_, roundUp(size, roundUp(chunkBytes_ / 8))));
  std::ranges::copy(carried, buffer.data());
  if (!chunks_.empty()) {
    chunks_.back().end = start;
    if (chunks_.back().start == start) {
      chunksBytes_ -= chunks_.back().buffer.size();
      keepSpare(std::move(chunks_.back().buffer));
      chunks_.pop_back();
    }
  }
  recent_ = {};
  chunksBytes_ += buffer.size();
  return chunks_.emplace_back(Piece{start, start + buffer.size(), std::move(buffer)}).buffer.bytes();
}

void Cache::forget(Position position) {
  while (canDropChunk() && chunks_.front().end <= position) dropChunk();
  while (!blocksByStart_.empty() && blocksByStart_.begin()->second->end <= position) {
    dropBlock(blocksByStart_.begin()->second);
  }
}

void Cache::finishReads(Position position) {
  for (const auto& [start, block] : blocksByStart_) {
    if (start >= position) break;
    if (block->reading.valid()) block->reading.wait();
  }
}

void Cache::locate(Position position, std::size_t size) {
  if (!chunks_.empty() && position >= chunks_.front().start) {
    const Piece& chunk = *std::prev(std::ranges::upper_bound(chunks_, position, {}, &Piece::start));
    if (position + size > chunk.end) throw Damage("a length in " + segments_.describe(position) + " is impossible");
    recent_ = {chunk.start, chunk.end, chunk.buffer.data(), false};
    return;
  }
  const auto block = findBlock(position, size);
  recent_ = {block->start, block->end, block->buffer.data(), true};
}

const Cache::Piece* Cache::lastBlockFrom(Position position) const {
  const auto after = blocksByStart_.upper_bound(position);
  return after == blocksByStart_.begin() ? nullptr : &*std::prev(after)->second;
}

Cache::Blocks::iterator Cache::findBlock(Position position, std::size_t size) {
  const Piece* const before = lastBlockFrom(position);
  if (before == nullptr || position + size > before->end) return readBlock(position, size, before);
  const Blocks::iterator block = blocksByStart_[before->start];
  blocks_.splice(blocks_.end(), blocks_, block);
  if (block->reading.valid()) {
    try {
      block->reading.get();
    } catch (...) {
      dropBlock(block);
      throw;
    }
    readAhead(block, position, size);
  }
  return block;
}

bool Cache::hasBlockBeyond(Position position) const {
  const Piece* const block = lastBlockFrom(position);
  return block != nullptr && block->end > position;
}

// A read that follows on from an earlier one reads further than that did, unless what comes next is here already. It
// does not reach back into an earlier segment, which the writer may be deleting.
Cache::Blocks::iterator Cache::readBlock(Position position, std::size_t size, const Piece* before) {
  const std::size_t leastBytes = std::min(scatteredReadBytes, chunkBytes_);
  const bool sequential = before != nullptr && position < before->end + leastBytes;
  const Position start = std::max(roundDown(position, sequential ? blockBytes : leastBytes),
                                  segments_.find(position).value_or(Segment{}).start);
  const std::size_t wanted = hasBlockBeyond(position + size) ? 0
                             : sequential                    ? std::min(4 * (before->end - before->start), chunkBytes_)
                                                             : leastBytes;
  const Position end = std::max(roundUp(position + size), std::min(start + wanted, synced_));

  if (const auto same = blocksByStart_.find(start); same != blocksByStart_.end()) dropBlock(same->second);
  Buffer buffer = obtain(end - start);
  segments_.read(start, buffer.bytes().first(end - start));
  const auto block = addBlock({start, end, std::move(buffer)});
  if (sequential && wanted == chunkBytes_) readAhead(block, position, size);
  return block;
}

// The next block overlaps this one, so that it holds the whole of the range that crosses from one to the other.
void Cache::readAhead(Blocks::iterator block, Position position, std::size_t size) {
  const std::size_t overlapBytes = roundUp(std::max(size, chunkBytes_ / 64));
  if (overlapBytes > chunkBytes_ / 4 || block->end <= position + overlapBytes) return;
  const Position start = block->end - overlapBytes;
  const Position end = std::min(start + chunkBytes_, synced_);
  const bool isInMemory = blocksByStart_.contains(start) || hasBlockBeyond(block->end) ||
                          (!chunks_.empty() && block->end >= chunks_.front().start);
  if (end <= block->end || isInMemory || budgetBytes_ < leastChunksToReadAhead * chunkBytes_) return;

  Blocks inUse;  // so that making room does not drop it
  inUse.splice(inUse.end(), blocks_, block);
  Buffer buffer = obtain(chunkBytes_);
  blocks_.splice(blocks_.end(), inUse);
  auto reading = std::async(readsAhead_, &Segments::read, &segments_, start, buffer.bytes().first(end - start));
  addBlock({start, end, std::move(buffer), std::move(reading)});
}

Cache::Blocks::iterator Cache::addBlock(Piece block) {
  readBytes_ += block.end - block.start;
  blocksBytes_ += block.buffer.size();
  const Position start = block.start;
  return blocksByStart_[start] = blocks_.insert(blocks_.end(), std::move(block));
}

Buffer Cache::obtain(std::size_t size) {
  const auto fits = [&](const Buffer& spare) { return spare.size() >= size && spare.size() < 2 * size; };
  auto spare = std::ranges::find_if(spares_, fits);
  while (spare == spares_.end() && chunksBytes_ + blocksBytes_ + size > budgetBytes_ && dropOne()) {
    spare = std::ranges::find_if(spares_, fits);
  }
  if (spare == spares_.end()) {
    makeRoom(size);
    return Buffer(size);
  }
  Buffer buffer = std::move(*spare);
  spares_.erase(spare);
  sparesBytes_ -= buffer.size();
  unusedSparesBytes_ = std::min(unusedSparesBytes_, sparesBytes_);
  return buffer;
}

void Cache::makeRoom(std::size_t size) {
  while (bytes() + size > budgetBytes_) {
    if (!spares_.empty()) {
      dropSpare();
    } else if (!dropOne()) {
      return;
    }
  }
}

// Each kind may have half of the budget when the other wants it too.
bool Cache::dropOne() {
  if (canDropChunk() && (blocks_.empty() || chunksBytes_ > budgetBytes_ / 2)) {
    dropChunk();
  } else if (!blocks_.empty()) {
    dropBlock(blocks_.begin());
  } else {
    return false;
  }
  return true;
}

void Cache::dropChunk() {
  chunksBytes_ -= chunks_.front().buffer.size();
  keepSpare(std::move(chunks_.front().buffer));
  chunks_.pop_front();
  recent_ = {};
}

void Cache::dropBlock(Blocks::iterator block) {
  block->reading = {};  // waits for a thread that is still filling the buffer
  blocksBytes_ -= block->buffer.size();
  keepSpare(std::move(block->buffer));
  blocksByStart_.erase(block->start);
  blocks_.erase(block);
  recent_ = {};
}

void Cache::keepSpare(Buffer buffer) {
  if (buffer.size() < chunkBytes_) return;
  sparesBytes_ += buffer.size();
  spares_.push_back(std::move(buffer));
}

void Cache::dropSpare() {
  sparesBytes_ -= spares_.back().size();
  spares_.pop_back();
}

bool Cache::canShrink() const { return sparesBytes_ > spareChunks * chunkBytes_; }

void Cache::shrink() {
  const std::uint64_t usedBytes = sparesBytes_ - std::min(sparesBytes_, unusedSparesBytes_);
  while (canShrink() && sparesBytes_ > usedBytes) dropSpare();
  unusedSparesBytes_ = sparesBytes_;
}

}  // namespace roost::journal
