#include "store/engine.hpp"

#include <fmt/core.h>

namespace roost::store {

using broker::Place;
using broker::Room;
using broker::Slot;

Engine::Engine(platform::Disk& disk, const Limits& limits, journal::Journal::Options options)
    : disk_(disk),
      chunkBytes_(options.chunkBytes),
      journal_(disk, std::move(options)),
      bodies_(journal_, occupancy_),
      space_(journal_, occupancy_, chunkBytes_),
      compactor_(journal_, occupancy_, bodies_, space_) {
  setLimits(limits);
}

void Engine::setLimits(const Limits& limits) {
  limits_ = limits;
  unsyncedLimitBytes_ = std::clamp<std::uint64_t>(limits.memoryBytes / 4, chunkBytes_, 64 * chunkBytes_);
  space_.setLimit(limits.diskBytes);
  journal_.cache().setBudget(limits.memoryBytes);
  if (contents_ != nullptr) review();
}

Room Engine::room(std::size_t bytes, bool persistent, broker::Claimant claimant) {
  if (!persistent && fitsOnHeap(bytes)) return Room::Available;
  if (journal_.unsyncedBytes() >= unsyncedLimitBytes_ && journal_.progress().extent.end >= journal_.end()) {
    return Room::Busy;
  }
  return space_.fits(bytes, claimant) ? Room::Available : lackOfRoom(bytes, claimant);
}

Room Engine::lackOfRoom(std::size_t bytes, broker::Claimant claimant) {
  if (contents_ == nullptr) return Room::Busy;
  latelyAskedBytes_ = std::max<std::uint64_t>(latelyAskedBytes_, bytes);
  askedBytes_ = std::max(askedBytes_, latelyAskedBytes_);
  review();
  if (space_.fits(bytes, claimant)) return Room::Available;
  return space_.wouldFitByGrowing(bytes, claimant) || isMakingRoom() ? Room::Busy : Room::Full;
}

bool Engine::isMakingRoom() const {
  return journal_.isDiscarding() || (!pinned_ && (compactor_.isRunning() || compactor_.canDiscard()));
}

std::string Engine::whyFull() const {
  if (space_.isLimitedByFileSystem()) {
    return fmt::format("the disk that holds {} is full; free some of it, or consume or purge messages",
                       std::filesystem::path(disk_.pathOf(journal::headName)).parent_path().string());
  }
  return fmt::format("the disk is full up to limits.disk ({} MiB); consume or purge messages, or raise the limit",
                     space_.capacityBytes() >> 20);
}

broker::BodyId Engine::addBody(std::string_view envelope, bool persistent, std::uint32_t references) {
  if (!persistent && fitsOnHeap(envelope.size())) return bodies_.addToHeap(envelope, references);
  inTransaction_ = inTransaction_ || persistent;
  const broker::BodyId body = bodies_.addToJournal(envelope, references);
  if (!inTransaction_) sealIfLarge();
  return body;
}

Place Engine::saveEntry(Slot slot, const broker::SavedEntry& entry, Place previous) {
  writeEntry(appendChange(storedBytesOf(entry)), slot, entry);
  if (previous != Place::Nowhere) occupancy_.removeEntry(previous);
  const Place place = occupancy_.place(isLong(entry));
  occupancy_.addEntry(place);
  return place;
}

void Engine::removeEntry(Slot slot, Place previous) {
  writeRemoval(appendChange(removalBytes), ChangeKind::EntryRemoval, slot);
  if (previous != Place::Nowhere) occupancy_.removeEntry(previous);
}

Place Engine::saveRecord(Slot slot, std::string_view record, Place previous, std::size_t previousSize) {
  writeRecord(appendChange(recordHeaderBytes + record.size()), slot, record);
  if (previous != Place::Nowhere) occupancy_.removeRecord(previous, previousSize);
  occupancy_.addRecord(occupancy_.place(), record.size());
  return occupancy_.place();
}

void Engine::removeRecord(Slot slot, Place previous, std::size_t previousSize) {
  writeRemoval(appendChange(removalBytes), ChangeKind::RecordRemoval, slot);
  if (previous != Place::Nowhere) occupancy_.removeRecord(previous, previousSize);
}

void Engine::commit(broker::Sequence first, broker::Sequence /*sequence*/) {
  if (!std::exchange(inTransaction_, false)) return;
  if (!compacting_) ++transactions_;
  if (unsynced_.empty() || unsynced_.back().batch != journal_.openBatch()) {
    unsynced_.push_back({journal_.openBatch(), first});
  }
  sealIfLarge();
}

void Engine::sealIfLarge() {
  if (contents_ == nullptr || (journal_.openBytes() < space_.batchBytes() && !journal_.isChunkFull())) return;
  seal();
  journal_.writer().signal();
}

void Engine::seal() {
  journal_.seal();
  beginBatch(journal_.openBatch());
  review();
}

void Engine::beginBatch(journal::Position position) {
  if (occupancy_.isBeyond(position)) occupancy_.beginBatch(position, journal_.segmentAt(position));
}

void Engine::review() {
  space_.review(askedBytes_);
  journal_.writer().provide(space_.provision());
  if (!pinned_) compactor_.plan(transactions_);
  const bool lacking = !space_.wouldFitByGrowing(askedBytes_, broker::Claimant::Producer);
  full_ = lacking && (full_ || !isMakingRoom());
}

void Engine::pin(bool pinned) {
  pinned_ = pinned;
  review();
}

bool Engine::poll() {
  if (contents_ == nullptr) return false;
  // Bodies that are not persistent die without a write, and so without news.
  const bool shrunk = occupancy_.total().liveBytes() + space_.segmentBytes() < liveBytesAtNews_;
  if (journal_.poll() || shrunk) takeNews();
  journal_.cache().setBudget(limits_.memoryBytes - std::min(limits_.memoryBytes, bodies_.heapBytes()));
  journal_.cache().trim();
  if (!mayCompact() || !isCompactionsTurn()) return false;
  const journal::Position before = journal_.end();
  compacting_ = true;
  compactor_.step(*contents_);
  compacting_ = false;
  if (journal_.end() != before) compactedUpTo_ = journal_.end();
  if (journal_.openBytes() > 0) sealIfLarge();
  return true;
}

void Engine::takeNews() {
  while (!unsynced_.empty() && unsynced_.front().batch < journal_.progress().synced) unsynced_.pop_front();
  const auto stretches = occupancy_.stretches();
  const auto oldestWithBodies = std::ranges::find_if(stretches, &Stretch::bodyBytes);
  journal_.cache().forget(oldestWithBodies == stretches.end() ? journal_.end() : oldestWithBodies->start);
  liveBytesAtNews_ = occupancy_.total().liveBytes();
  askedBytes_ = std::exchange(latelyAskedBytes_, 0);
  review();
}

// When space is tight, each segment is freed before the next is copied.
bool Engine::mayCompact() const {
  return compactor_.isRunning() && !pinned_ && !inTransaction_ && journal_.unsyncedBytes() < unsyncedLimitBytes_ &&
         !(space_.isTight() && (journal_.isDiscarding() || compactor_.canDiscard()));
}

// A commit waits behind one step's copies at most, and compaction still gets as much of the disk as all others.
bool Engine::isCompactionsTurn() const {
  const bool synced = journal_.end() - journal_.unsyncedBytes() >= compactedUpTo_;
  return synced || journal_.end() >= compactedUpTo_ + space_.batchBytes();
}

void Engine::shrink() {
  bodies_.shrink();
  journal_.cache().shrink();
}

bool Engine::flush(Leisure leisure) {
  if (!inTransaction_) {
    const bool discarding = !pinned_ && compactor_.canDiscard();
    const bool writerIdle = journal_.progress().synced == journal_.openBatch();
    if (journal_.openBytes() > 0 && (writerIdle || discarding)) seal();
    if (discarding) compactor_.discard();
  }
  if (leisure == Leisure::Idle && journal_.writer().writeIfQuick()) return true;
  journal_.writer().signal();
  return false;
}

void Engine::close() {
  if (contents_ == nullptr) return;
  if (!inTransaction_ && journal_.openBytes() > 0) seal();
  flush();
  journal_.writer().close();
  if (journal_.poll()) takeNews();
  contents_ = nullptr;
}

Statistics Engine::statistics() const {
  const journal::Progress& progress = journal_.progress();
  return {.diskBytes = progress.extent.end - progress.extent.start + journal::blockBytes,
          .diskLimitBytes = space_.capacityBytes(),
          .liveBytes = occupancy_.total().liveBytes(),
          .segments = progress.extent.segments,
          .memoryBytes = journal_.cache().bytes() + bodies_.heapBytes(),
          .memoryLimitBytes = limits_.memoryBytes,
          .unsyncedBytes = journal_.unsyncedBytes(),
          .full = full_ ? whyFull() : std::string(),
          .transactions = transactions_,
          .syncs = progress.syncs,
          .writtenBytes = progress.synced - firstPosition_,
          .compactedBytes = compactor_.copiedBytes(),
          .readBytes = journal_.cache().readBytes(),
          .syncLatency = progress.syncLatency};
}

}  // namespace roost::store
