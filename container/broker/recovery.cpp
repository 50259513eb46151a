#include "broker/recovery.hpp"

namespace roost::broker {
namespace {

class CoreContents final : public Contents {
 public:
  explicit CoreContents(Core& core) : core_(core), records_(core.ledger.records()), entries_(core.index.entries()) {}

  Place restoreEntry(Slot slot, const SavedEntry& entry, Place place) override {
    return core_.index.restore(slot, entry, place);
  }
  Place restoreEntryRemoval(Slot slot) override { return core_.index.forget(slot); }
  Place restoreRecord(Slot slot, std::string_view bytes, Place place) override {
    Record& record = records_.reach(slot);
    record.bytes = bytes;
    return std::exchange(record.place, place);
  }
  Place restoreRecordRemoval(Slot slot) override {
    return slot < records_.end() ? std::exchange(records_[slot], {}).place : Place::Nowhere;
  }

  std::size_t finishRestore(Survivors& survivors) override {
    const Slot recordsEnd = records_.end();
    for (Slot slot = 0; slot < recordsEnd; ++slot) restoreBacklog(slot);
    const std::size_t strays = restoreEntries(survivors);
    for (Slot slot = records_.end(); slot-- > 0;) {
      const Record& record = records_[slot];
      if (record.place != Place::Nowhere && (record.backlog != nullptr || restoreOther(slot))) {
        survivors.record(record.bytes.size(), record.place);
      } else {
        records_.release(slot);
      }
    }
    core_.dedupIds.finishRestore();
    core_.producerMarks.finishRestore();
    return strays;
  }

  bool saveAgain(Place last, Sweep& sweep, std::size_t budget) override {
    const auto isOld = [&](Place place) { return place != Place::Nowhere && place <= last; };
    for (; sweep.record < records_.end() && budget > 0; ++sweep.record, --budget) {
      Record& record = records_[sweep.record];
      if (!isOld(record.place)) continue;
      record.place = core_.ledger.writing().saveRecord(sweep.record, record.bytes, record.place, record.bytes.size());
    }
    for (; sweep.entry < entries_.end() && budget > 0; ++sweep.entry, --budget) {
      if (isOld(entries_[sweep.entry].place)) core_.index.save(sweep.entry);
    }
    core_.ledger.commit();
    return sweep.record == records_.end() && sweep.entry == entries_.end();
  }

 private:
  void restoreBacklog(Slot slot) {
    if (records_[slot].place == Place::Nowhere) return;
    RecordReader record(records_[slot].bytes);
    if (record.kind() != RecordKind::Backlog) return;
    Backlog& backlog = core_.directory.create(Backlog::Kind::Queue, {}, true, slot);
    backlog.load(record);
    core_.directory.enroll(backlog);
    if (backlog.kind == Backlog::Kind::Timers) core_.handlers.adopt(backlog);
    core_.ledger.resumeAfter(backlog.seen.beforeCrash);
  }

  bool restoreOther(Slot slot) {
    RecordReader record(records_[slot].bytes);
    switch (record.kind()) {
      case RecordKind::State:
      case RecordKind::Timer: return core_.handlers.restore(slot, record);
      case RecordKind::DedupId: core_.dedupIds.restore(slot, record); return true;
      case RecordKind::ProducerMark: core_.producerMarks.restore(slot, record); return true;
      default: throw FormatError("a stored record is of an unknown kind");
    }
  }

  std::size_t restoreEntries(Survivors& survivors) {
    std::vector<std::pair<Sequence, Slot>> live;
    for (Slot slot = entries_.end(); slot-- > 0;) {
      const Entry& entry = entries_[slot];
      if (entry.place != Place::Nowhere && survivors.entry(entry.body, entry.place)) {
        live.emplace_back(entry.order, slot);
      } else {
        core_.index.forget(slot);
        entries_.release(slot);
      }
    }
    std::ranges::reverse(live);
    if (!std::ranges::is_sorted(live)) std::ranges::sort(live);
    if (!live.empty()) core_.ledger.resumeAfter(live.back().first);

    std::size_t strays = 0;
    const Slot recordsEnd = records_.end();
    for (const auto& [order, slot] : live) {
      const Entry& entry = entries_[slot];
      Backlog* backlog = entry.backlog < recordsEnd ? records_[entry.backlog].backlog : nullptr;
      if (backlog == nullptr) ++strays;
      core_.index.linkRestored(slot, backlog != nullptr ? *backlog : lostAndFound(entry.place));
    }
    return strays;
  }

  // Its record takes the place of an entry in it, so that the sweep that saves the entry saves the queue too.
  Backlog& lostAndFound(Place place) {
    Backlog& queue = core_.directory.queue("lost+found", true);
    Record& record = records_[queue.slot];
    if (record.place == Place::Nowhere) {
      queue.encode(record.bytes);
      record.place = place;
    }
    return queue;
  }

  Core& core_;
  Slab<Record>& records_;
  Slab<Entry, 12>& entries_;
};

}  // namespace

std::unique_ptr<Contents> makeContents(Core& core) { return std::make_unique<CoreContents>(core); }

}  // namespace roost::broker
