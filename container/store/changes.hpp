// What a batch holds: changes to the broker's three tables, one after another. docs/journal.md gives the layout.
#pragma once

#include "broker/storage.hpp"
#include "journal/reader.hpp"

namespace roost::store {

enum class ChangeKind : std::uint8_t { Body = 1, Entry, LongEntry, EntryRemoval, Record, RecordRemoval };

// The sizes of the fixed parts. A body's or record's bytes follow.
inline constexpr std::size_t removalBytes = 5;
inline constexpr std::size_t recordHeaderBytes = 9;
inline constexpr std::size_t bodyHeaderBytes = 13;
inline constexpr std::size_t entryBytes = 25;
inline constexpr std::size_t longEntryBytes = 49;

struct Change {
  ChangeKind kind{};
  broker::Slot slot = 0;
  std::uint64_t storedBytes = 0;
  const char* stored = nullptr;

  /// Of a body or record.
  std::string_view content() const {
    return std::string_view(stored, storedBytes).substr(kind == ChangeKind::Body ? bodyHeaderBytes : recordHeaderBytes);
  }
  std::uint32_t bodyChecksum() const { return journal::load<std::uint32_t>(stored + recordHeaderBytes); }
  bool isBodyIntact() const { return bodyChecksum() == static_cast<std::uint32_t>(journal::checksum(content())); }
  broker::SavedEntry entry() const;
};

/// Looks only at the fixed part, so the change may reach beyond `bytes`. Empty if no change begins there.
inline std::optional<Change> peekChange(std::string_view bytes) {
  if (bytes.size() < removalBytes) return std::nullopt;
  Change change{static_cast<ChangeKind>(bytes[0]), journal::load<broker::Slot>(&bytes[1]), 0, bytes.data()};
  switch (change.kind) {
    case ChangeKind::Entry: change.storedBytes = entryBytes; break;
    case ChangeKind::LongEntry: change.storedBytes = longEntryBytes; break;
    case ChangeKind::EntryRemoval:
    case ChangeKind::RecordRemoval: change.storedBytes = removalBytes; break;
    case ChangeKind::Body:
    case ChangeKind::Record:
      if (bytes.size() < recordHeaderBytes) return std::nullopt;
      change.storedBytes = (change.kind == ChangeKind::Body ? bodyHeaderBytes : recordHeaderBytes) +
                           journal::load<std::uint32_t>(&bytes[removalBytes]);
      break;
    default: return std::nullopt;
  }
  if (change.slot == broker::noSlot) return std::nullopt;
  return change;
}

/// Calls `visit` with each change. Returns false if it meets something else.
template <class Visitor>
bool forEachChange(std::string_view payload, Visitor&& visit) {
  while (!payload.empty()) {
    const std::optional<Change> change = peekChange(payload);
    if (!change || change->storedBytes > payload.size()) return false;
    visit(*change);
    payload.remove_prefix(change->storedBytes);
  }
  return true;
}

inline journal::Position positionOf(const Change& change, const journal::Batch& batch) {
  return batch.payloadPosition() + static_cast<std::uint64_t>(change.stored - batch.payload.data());
}

namespace detail {
template <class... Plain>
char* put(char* output, const Plain&... fields) {
  ((std::memcpy(output, &fields, sizeof fields), output += sizeof fields), ...);
  return output;
}

template <class... Plain>
const char* get(const char* input, Plain&... fields) {
  ((std::memcpy(&fields, input, sizeof fields), input += sizeof fields), ...);
  return input;
}
}  // namespace detail

inline broker::SavedEntry Change::entry() const {
  broker::SavedEntry entry;
  const char* rest = detail::get(stored + removalBytes, entry.order, entry.body, entry.backlog, entry.attempts,
                                 entry.priority, entry.flags);
  if (kind == ChangeKind::LongEntry) detail::get(rest, entry.group, entry.dueMs, entry.expiresMs);
  return entry;
}

inline bool isLong(const broker::SavedEntry& entry) {
  return entry.group != 0 || entry.dueMs != 0 || entry.expiresMs != 0;
}

inline std::size_t storedBytesOf(const broker::SavedEntry& entry) {
  return isLong(entry) ? longEntryBytes : entryBytes;
}

inline void writeEntry(char* output, broker::Slot slot, const broker::SavedEntry& entry) {
  output = detail::put(output, isLong(entry) ? ChangeKind::LongEntry : ChangeKind::Entry, slot, entry.order, entry.body,
                       entry.backlog, entry.attempts, entry.priority, entry.flags);
  if (isLong(entry)) detail::put(output, entry.group, entry.dueMs, entry.expiresMs);
}

inline void writeRemoval(char* output, ChangeKind kind, broker::Slot slot) { detail::put(output, kind, slot); }

inline void writeBody(char* output, broker::Slot slot, std::string_view envelope) {
  output = detail::put(output, ChangeKind::Body, slot, static_cast<std::uint32_t>(envelope.size()),
                       static_cast<std::uint32_t>(journal::checksum(envelope)));
  envelope.copy(output, envelope.size());
}

inline void writeRecord(char* output, broker::Slot slot, std::string_view record) {
  output = detail::put(output, ChangeKind::Record, slot, static_cast<std::uint32_t>(record.size()));
  record.copy(output, record.size());
}

}  // namespace roost::store
