#include "store/compactor.hpp"

namespace roost::store {
namespace {

constexpr std::size_t slotsPerSweep = 512;
constexpr int sweepsPerStep = 128;

}  // namespace

void Compactor::plan(std::uint64_t transactions) {
  const std::pair activity(transactions, occupancy_.total().liveBytes());
  if (std::exchange(activity_, activity) != activity) lastActivity_ = journal_.end();
  if (job_ || canDiscard()) return;
  const std::size_t chosen = chooseStretches();
  if (chosen == 0) return;

  // Entries and records are copied before any segment is freed, so a job takes no more of them than the reserve holds.
  const auto stretches = occupancy_.stretches();
  const std::uint64_t affordableBytes = space_.segmentBytes() / 2 + occupancy_.total().liveBytes() / 64;
  std::size_t count = 0;
  for (std::uint64_t sweptBytes = 0; count < chosen; ++count) {
    sweptBytes += stretches[count].sweptBytes();
    if (count > 0 && sweptBytes > affordableBytes) break;
  }
  job_ = Job{stretches[count].start, occupancy_.lastPlaceIn(count - 1)};
}

// Nearly empty stretches go at once; fuller ones when half of the journal is dead, or when space is tight.
std::size_t Compactor::chooseStretches() const {
  const std::uint64_t journalBytes = journal_.end() - occupancy_.stretches().front().segment.start;
  const std::uint64_t worthwhileBytes =
      space_.isTight() ? space_.segmentBytes() / 8 : std::max(space_.toleratedDeadBytes(), journalBytes / 16);
  if (journalBytes < occupancy_.total().liveBytes() + worthwhileBytes) return 0;

  std::size_t count = mostRewarding(8, worthwhileBytes);
  if (count == 0 && (space_.isTight() || journalBytes > 2 * occupancy_.total().liveBytes())) {
    count = mostRewarding(1, worthwhileBytes);
  }
  if (count == 0 && space_.isTight()) count = mostRewarding(1.0 / 32, worthwhileBytes);
  return count;
}

// How many of the oldest stretches to give up so that the bytes won, less `copyingCost` for each byte copied, are most.
std::size_t Compactor::mostRewarding(double copyingCost, std::uint64_t leastRewardBytes) const {
  const auto stretches = occupancy_.stretches();
  std::size_t best = 0;
  auto bestReward = static_cast<double>(leastRewardBytes);
  double copied = 0;
  for (std::size_t count = 1; count < stretches.size(); ++count) {
    if (stretches[count].start > journal_.progress().synced || stretches[count - 1].start > lastActivity_) break;
    copied += static_cast<double>(stretches[count - 1].liveBytes());
    const auto freed = static_cast<double>(stretches[count].segment.start - stretches.front().segment.start);
    if (const double reward = freed - copied - copyingCost * copied; reward >= bestReward) {
      best = count;
      bestReward = reward;
    }
  }
  return best;
}

Stretch Compactor::remaining() const {
  Stretch sum;
  for (const Stretch& stretch : occupancy_.stretches()) {
    if (stretch.start >= job_->goal) break;
    sum.bodyBytes += stretch.bodyBytes;
    sum.entryBytes += stretch.entryBytes;
    sum.recordBytes += stretch.recordBytes;
  }
  return sum;
}

void Compactor::step(broker::Contents& contents) {
  const journal::Position before = journal_.end();
  if (const Stretch left = remaining(); left.sweptBytes() > 0) {
    if (left.entryBytes == 0) job_->sweep.entry = broker::noSlot;
    sweep(contents);
  } else if (left.bodyBytes > 0) {
    const auto stretches = occupancy_.stretches();
    moveBodies(std::ranges::find_if(stretches, &Stretch::bodyBytes) - stretches.begin());
  }
  copiedBytes_ += journal_.end() - before;
  if (remaining().liveBytes() == 0) job_.reset();
}

void Compactor::sweep(broker::Contents& contents) {
  const journal::Position enough = journal_.end() + space_.batchBytes();
  for (int round = 0; round < sweepsPerStep && journal_.end() < enough; ++round) {
    const bool finished = contents.saveAgain(job_->last, job_->sweep, slotsPerSweep);
    if (remaining().sweptBytes() == 0) return;
    if (finished) throw std::logic_error("the broker holds fewer entries or records than it has saved");
  }
}

// Walking the stretch itself, rather than the table, reads in order and keeps the bodies in order for later readers.
void Compactor::moveBodies(std::size_t index) {
  const Stretch& stretch = occupancy_.stretches()[index];
  const journal::Position stretchEnd = occupancy_.stretches()[index + 1].start;
  Job& job = *job_;
  if (job.nextBatch <= stretch.start) job.nextBatch = job.nextChange = job.payloadEnd = stretch.start;

  const journal::Position enoughCopied = journal_.end() + space_.batchBytes();
  const journal::Position enoughRead = job.nextChange + 4 * space_.batchBytes();
  while (stretch.bodyBytes > 0 && journal_.end() < enoughCopied && job.nextChange < enoughRead) {
    if (job.nextChange == job.payloadEnd) {
      using journal::BatchHeader;
      if (job.nextBatch >= stretchEnd) throwUnreadable(stretch.start);
      const auto header = journal::load<BatchHeader>(journal_.cache().read(job.nextBatch, sizeof(BatchHeader)).data);
      if (header.position != job.nextBatch || header.storedBytes() > stretchEnd - job.nextBatch) {
        throwUnreadable(job.nextBatch);
      }
      job.nextChange = job.nextBatch + sizeof header;
      job.payloadEnd = job.nextChange + header.payloadBytes;
      job.nextBatch += header.storedBytes();
    }
    const std::uint64_t left = job.payloadEnd - job.nextChange;
    const std::size_t peeked = std::min<std::uint64_t>(left, bodyHeaderBytes);
    const auto change = peekChange({journal_.cache().read(job.nextChange, peeked).data, peeked});
    if (!change || change->storedBytes > left) throwUnreadable(job.nextChange);
    if (change->kind == ChangeKind::Body) bodies_.moveForward(change->slot, job.nextChange);
    job.nextChange += change->storedBytes;
  }
}

void Compactor::throwUnreadable(journal::Position position) const {
  throw journal::Damage("what follows " + journal_.segments().describe(position) + " is not what was written there");
}

void Compactor::discard() {
  const auto stretches = occupancy_.stretches();
  const auto kept = std::ranges::find_if(stretches.begin(), stretches.end() - 1, &Stretch::liveBytes);
  journal_.discard(kept->start);
  occupancy_.dropOldest(kept - stretches.begin());
}

}  // namespace roost::store
