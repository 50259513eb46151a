#include "store/remains.hpp"

#include <fmt/core.h>

namespace roost::store {

// A batch that fails its checksum is used when it is well formed and a body that fails its own accounts for that.
bool Remains::batch(const journal::Batch& batch) {
  const auto isDamagedBody = [&](const Change& change) {
    return !batch.intact && change.kind == ChangeKind::Body && !change.isBodyIntact();
  };
  bool explained = batch.intact;
  if (!forEachChange(batch.payload, [&](const Change& change) { explained |= isDamagedBody(change); })) return false;
  if (!explained) return false;

  return forEachChange(batch.payload, [&](const Change& change) {
    switch (change.kind) {
      case ChangeKind::Body: takeBody(change, positionOf(change, batch), !isDamagedBody(change)); break;
      case ChangeKind::Entry:
      case ChangeKind::LongEntry: takeEntry(change.slot, change.entry()); break;
      case ChangeKind::EntryRemoval: entries_.erase(change.slot); break;
      case ChangeKind::Record: records_[change.slot] = change.content(); break;
      case ChangeKind::RecordRemoval: records_.erase(change.slot); break;
    }
  });
}

void Remains::gap(journal::Position start, std::uint64_t bytes) {
  ++gaps_;
  report_.unreadableBytes += bytes;
  report_.findings.push_back(fmt::format("{} bytes from {} are {}", bytes, segments_.describe(start),
                                         segments_.find(start) ? "unreadable" : "missing"));
}

void Remains::takeBody(const Change& change, journal::Position position, bool intact) {
  Body& body = bodies_[change.slot];
  const auto size = static_cast<std::uint32_t>(change.content().size());
  if (body.generation == 0 || body.size != size || body.checksum != change.bodyChecksum()) {
    body = {0, size, change.bodyChecksum(), body.generation + 1, gaps_};
  }
  body.gapsAtLatest = gaps_;
  if (intact) {
    body.position = position;
  } else {
    report_.findings.push_back("the message in " + segments_.describe(position) + " fails its checksum");
  }
}

void Remains::takeEntry(broker::Slot slot, const broker::SavedEntry& saved) {
  const auto [place, isNew] = entries_.try_emplace(slot);
  Entry& entry = place->second;
  const Body& body = bodies_[broker::Slot(saved.body)];
  if (body.generation != 0 && body.gapsAtLatest == gaps_) {
    entry = {saved, body.generation};
  } else if (!isNew && entry.saved.order == saved.order && entry.saved.body == saved.body) {
    entry.saved = saved;
  } else {
    entry = {saved, body.generation + 1, gaps_};  // compaction copies a body after its entries
  }
}

void Remains::finish() {
  std::erase_if(entries_, [&](const auto& slotAndEntry) {
    const Entry& entry = slotAndEntry.second;
    const Body& found = body(entry.saved.body);
    if (found.generation > entry.generation) return true;  // its body's slot was reused, so it had been consumed
    const bool lost = found.generation < entry.generation || found.position == 0 ||
                      entry.awaitedAtGaps.value_or(found.gapsAtFirst) != found.gapsAtFirst;
    if (lost) ++report_.lostMessages;
    return lost;
  });
  report_.keptMessages = entries_.size();
}

}  // namespace roost::store
