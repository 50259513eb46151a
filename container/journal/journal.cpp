#include "journal/journal.hpp"

namespace roost::journal {
namespace {
constexpr std::uint64_t largestBatchBytes = std::uint64_t{3} << 30;
}

Journal::Journal(platform::Disk& disk, Options options)
    : disk_(disk),
      options_(std::move(options)),
      segments_(disk),
      cache_(segments_, options_.chunkBytes, readsAhead()) {}

std::launch Journal::readsAhead() const {
  return options_.wake ? std::launch::async | std::launch::deferred : std::launch::deferred;
}

bool Journal::replay(const std::function<void(const Batch&)>& visit) {
  survey_ = survey(disk_, segments_);
  if (survey_.head) openBatch_ = journal::replay(segments_, *survey_.head, readsAhead(), visit);
  end_ = openBatch_ + sizeof(BatchHeader);
  progress_.synced = openBatch_;
  cache_.setSynced(openBatch_);
  return !survey_.head || survey_.head->closed != 0;
}

void Journal::open() {
  if (!survey_.head) {
    survey_.head = Head{.salt = options_.salt, .closed = 1};
    createHead(disk_, *survey_.head);
  }
  start_ = survey_.head->start;
  writer_.emplace(
      Files(disk_, segments_, *survey_.head, openBatch_, survey_.leftovers), options_.wake ? options_.wake : [] {});
  poll();
  if (options_.wake) writer_->startThread();
}

void Journal::seal() {
  const SealedBatch batch{openBatch_, chunk_ + (openBatch_ - chunkStart_), static_cast<std::uint32_t>(openBytes())};
  writer_->submit(batch);
  openBatch_ = batch.end();
  end_ = openBatch_ + sizeof(BatchHeader);
  if (isChunkFull()) chunkEnd_ = openBatch_;
}

void Journal::discard(Position start) {
  cache_.finishReads(start);
  start_ = start;
  discardedSegmentsEnd_ = segmentAt(start).start;
  writer_->discard(start, openBatch_);
}

bool Journal::poll() {
  if (!writer_->hasNews()) return false;
  progress_ = writer_->takeNews();
  cache_.setSynced(progress_.synced);
  return true;
}

Head Journal::snapshot() const {
  return {survey_.head->salt, progress_.start, progress_.synced, progress_.synced, survey_.head->run + 1, 1};
}

Segment Journal::segmentAt(Position position) const {
  if (const auto segment = segments_.find(position)) return *segment;
  return {std::min(position, segments_.newest().value_or(Segment{progress_.extent.end}).end()), 0};
}

// A batch is contiguous in memory, so the open one moves along. Doubling keeps that linear for a long transaction.
void Journal::moveToNewChunk(std::size_t size) {
  const std::size_t used = end_ - openBatch_;
  if (used + size > largestBatchBytes) throw std::length_error("a transaction is larger than the journal's 3 GiB");
  const std::string_view carried =
      openBytes() == 0 ? std::string_view() : std::string_view(chunk_ + (openBatch_ - chunkStart_), used);
  const std::size_t wanted = used + size <= options_.chunkBytes * 3 / 4 ? used + size : 2 * used + size + blockBytes;
  const std::span<char> chunk = cache_.addChunk(openBatch_, wanted, carried);
  chunk_ = chunk.data();
  chunkStart_ = openBatch_;
  chunkEnd_ = chunkStart_ + chunk.size();
}

}  // namespace roost::journal
