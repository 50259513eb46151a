// Rebuilds the broker's tables, the bodies and the occupancy from the journal.
#include "store/engine.hpp"

#include <fmt/core.h>

namespace roost::store {
namespace {

struct Census final : broker::Contents::Survivors {
  Census(Bodies& bodies, Occupancy& occupancy) : bodies(bodies), occupancy(occupancy) {}

  bool entry(broker::BodyId body, broker::Place place) override {
    if (!bodies.restoreReference(body)) {
      ++missingBodies;
      return false;
    }
    occupancy.addEntry(place);
    ++entries;
    return true;
  }
  void record(std::size_t size, broker::Place place) override { occupancy.addRecord(place, size); }

  Bodies& bodies;
  Occupancy& occupancy;
  std::uint64_t entries = 0;
  std::uint64_t missingBodies = 0;
};

}  // namespace

Recovery Engine::recover(broker::Contents& contents) {
  Recovery recovery;
  recovery.closedCleanly = journal_.replay([&](const journal::Batch& batch) {
    replay(batch, contents);
    recovery.bytes += batch.header.storedBytes();
  });
  recovery.segments = occupancy_.stretches().size();

  Census census(bodies_, occupancy_);
  const std::uint64_t strayEntries = contents.finishRestore(census);
  bodies_.finishRestore();
  recovery.messages = census.entries;
  if (census.missingBodies + strayEntries > 0) {
    throw journal::Damage(fmt::format("{} messages that end at {} have no body or no queue",
                                      census.missingBodies + strayEntries,
                                      journal_.segments().describe(journal_.openBatch())));
  }

  journal_.open();
  firstPosition_ = journal_.openBatch();
  beginBatch(firstPosition_);
  contents_ = &contents;
  review();
  journal_.writer().signal();
  return recovery;
}

void Engine::replay(const journal::Batch& batch, broker::Contents& contents) {
  beginBatch(batch.header.position);
  const bool wellFormed = forEachChange(batch.payload, [&](const Change& change) {
    switch (change.kind) {
      case ChangeKind::Body:
        bodies_.restore(change.slot, positionOf(change, batch), static_cast<std::uint32_t>(change.content().size()));
        break;
      case ChangeKind::Entry:
      case ChangeKind::LongEntry:
        contents.restoreEntry(change.slot, change.entry(), occupancy_.place(change.kind == ChangeKind::LongEntry));
        break;
      case ChangeKind::EntryRemoval: contents.restoreEntryRemoval(change.slot); break;
      case ChangeKind::Record: contents.restoreRecord(change.slot, change.content(), occupancy_.place()); break;
      case ChangeKind::RecordRemoval: contents.restoreRecordRemoval(change.slot); break;
    }
  });
  if (!wellFormed) {
    throw journal::Damage("the batch in " + journal_.segments().describe(batch.header.position) + " is malformed");
  }
}

}  // namespace roost::store
