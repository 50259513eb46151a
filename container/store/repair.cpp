#include "store/repair.hpp"

#include "broker/broker.hpp"
#include "broker/memory_storage.hpp"
#include "journal/journal.hpp"
#include "store/remains.hpp"

#include <system_error>

namespace roost::store {
namespace {

using broker::Place;
using broker::Slot;

constexpr std::size_t chunkBytes = 1 << 20;
constexpr std::uint64_t segmentBytes = 4 << 20;
constexpr std::size_t slotsAtOnce = 4096;
constexpr Place salvaged{1};

/// Writes a new journal: the bodies that it is told to copy, then what a broker saves.
class Transcript final : public broker::MemoryStorage {
 public:
  Transcript(platform::Disk& disk, const Remains& remains)
      : disk_(disk), remains_(remains), journal_(disk, {journal::randomSalt(), chunkBytes}) {
    journal_.replay([](const journal::Batch&) {});
    journal_.open();
    journal_.writer().provide({.segmentBytes = segmentBytes, .limitBytes = UINT64_MAX});
  }

  void copyBodies(journal::Segments& source) {
    std::vector<std::pair<journal::Position, std::size_t>> bodies;
    for (const auto& [slot, entry] : remains_.entries()) {
      const Remains::Body& body = remains_.body(entry.saved.body);
      bodies.emplace_back(body.position, bodyHeaderBytes + body.size);
    }
    std::ranges::sort(bodies);
    bodies.erase(std::unique(bodies.begin(), bodies.end()), bodies.end());

    journal::Cache cache(source, chunkBytes, std::launch::deferred);
    cache.setSynced(UINT64_MAX);
    cache.setBudget(4 * chunkBytes);
    for (const auto& [position, size] : bodies) std::copy_n(cache.read(position, size).data, size, append(size));
  }

  void close() {
    if (journal_.openBytes() > 0) writeBatch();
    journal_.writer().close();
  }

  std::uint32_t bodySize(broker::BodyId body) const override { return remains_.body(body).size; }

  Place saveEntry(Slot slot, const broker::SavedEntry& entry, Place /*previous*/) override {
    writeEntry(append(storedBytesOf(entry)), slot, entry);
    return salvaged;
  }

  Place saveRecord(Slot slot, std::string_view record, Place /*previous*/, std::size_t /*previousSize*/) override {
    writeRecord(append(recordHeaderBytes + record.size()), slot, record);
    return salvaged;
  }

 private:
  char* append(std::size_t size) {
    if (journal_.openBytes() >= chunkBytes / 4) writeBatch();
    return journal_.append(size);
  }

  void writeBatch() {
    journal_.seal();
    while (journal_.writer().work()) {
    }
    journal_.poll();
    if (journal_.unsyncedBytes() > 0) {
      throw std::system_error(ENOSPC, std::generic_category(), "cannot extend " + disk_.pathOf(""));
    }
  }

  platform::Disk& disk_;
  const Remains& remains_;
  journal::Journal journal_;
};

struct AllSurvive final : broker::Contents::Survivors {
  bool entry(broker::BodyId /*body*/, Place /*place*/) override { return true; }
  void record(std::size_t /*size*/, Place /*place*/) override {}
};

}  // namespace

RepairReport repair(platform::Disk& source, platform::Disk& target) {
  RepairReport report;
  journal::Salvage salvage(source);
  if (salvage.headFault()) report.findings.push_back(*salvage.headFault());
  Remains remains(salvage.segments(), report);
  salvage.visit(remains);
  remains.finish();

  Transcript transcript(target, remains);
  transcript.copyBodies(salvage.segments());

  // Only a broker can tell which records and entries still make sense together.
  broker::Broker broker(transcript, {});
  broker::Contents& contents = broker.contents();
  for (const auto& [slot, record] : remains.records()) contents.restoreRecord(slot, record, salvaged);
  for (const auto& [slot, entry] : remains.entries()) contents.restoreEntry(slot, entry.saved, salvaged);
  AllSurvive survivors;
  report.strayMessages = contents.finishRestore(survivors);
  for (broker::Contents::Sweep sweep; !contents.saveAgain(salvaged, sweep, slotsAtOnce);) {
  }
  transcript.close();
  return report;
}

}  // namespace roost::store
