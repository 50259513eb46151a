// The broker's account with its store: the sequence counter, the table of records, and the transaction being written.
#pragma once

#include "broker/slab.hpp"
#include "broker/types.hpp"

#include <algorithm>

namespace roost::broker {

struct Backlog;

struct Record {
  std::string bytes;
  Backlog* backlog = nullptr;  // the one that it describes, if any
  Place place = Place::Nowhere;
};

/// A record's first byte; a list of values follows. docs/journal.md gives their fields.
enum class RecordKind : char { Backlog = 1, State, Timer, DedupId, ProducerMark };

inline void encodeRecord(std::string& bytes, RecordKind kind, std::initializer_list<Value> fields) {
  bytes.assign(1, static_cast<char>(kind));
  for (const Value& field : fields) field.appendTo(bytes);
}

class RecordReader {
 public:
  explicit RecordReader(std::string_view bytes) : rest_(bytes), kind_(detail::take<RecordKind>(rest_)) {}
  RecordKind kind() const { return kind_; }
  template <class T>
  T next() {
    return Value::decode(rest_).as<T>();
  }

 private:
  std::string_view rest_;
  RecordKind kind_;
};

class Ledger {
 public:
  explicit Ledger(Storage& storage) : storage_(storage) {}

  Storage& storage() const { return storage_; }
  Slab<Record>& records() { return records_; }
  const Slab<Record>& records() const { return records_; }

  Sequence nextSequence() { return ++sequence_; }
  Sequence sequence() const { return sequence_; }
  void resumeAfter(Sequence used) { ended_ = sequence_ = std::max(sequence_, used); }

  void saveRecord(Slot slot, RecordKind kind, std::initializer_list<Value> fields) {
    saveRecord(slot, [&](std::string& bytes) { encodeRecord(bytes, kind, fields); });
  }

  void saveRecord(Slot slot, const auto& encode) {
    Record& record = records_[slot];
    const std::size_t previousSize = record.bytes.size();
    encode(record.bytes);
    record.place = writing().saveRecord(slot, record.bytes, record.place, previousSize);
  }

  void dropRecord(Slot slot) {
    Record& record = records_[slot];
    if (record.place != Place::Nowhere) writing().removeRecord(slot, record.place, record.bytes.size());
    records_.release(slot);
  }

  /// The store, for a change that belongs to the open transaction.
  Storage& writing() {
    wrote_ = true;
    return storage_;
  }
  bool wrote() const { return wrote_; }

  /// Ends the open transaction. Every entry point of the broker that may write ends with this.
  Ticket commit() { return hurry(commitAtLeisure()); }

  /// The same, for a change that nobody is known to wait for.
  Ticket commitAtLeisure() {
    const Sequence first = ended_ + 1;
    if (!std::exchange(wrote_, false)) {
      ended_ = sequence_;
      return Ticket::None;
    }
    ended_ = ++sequence_;
    storage_.commit(first, ended_);
    firstUnsynced_ = std::min(firstUnsynced_, first);
    return Ticket(ended_);
  }

  /// As commit, but the ticket also covers all earlier transactions when this one wrote nothing.
  Ticket commitBehindAll() {
    const Ticket ticket = commit();
    if (ticket != Ticket::None || firstUnsynced_ == noSequence) return ticket;
    return hurry(Ticket(ended_ = ++sequence_));
  }

  Ticket hurry(Ticket ticket) {
    hurried_ = std::max(hurried_, ticket);
    return ticket;
  }

  bool syncCanWait() const { return firstUnsynced_ != noSequence && isDurable(hurried_); }

  bool isSynced(Sequence sequence) const { return sequence < firstUnsynced_; }
  bool isDurable(Ticket ticket) const { return isSynced(Sequence(ticket)); }

  bool hasNews() const { return storage_.firstUnsynced() != firstUnsynced_; }

  /// Learns what the store has synced. Returns whether that is more than before.
  bool refresh() {
    const Sequence first = storage_.firstUnsynced();
    return std::exchange(firstUnsynced_, first) != first;
  }

 private:
  Storage& storage_;
  Slab<Record> records_;
  Sequence sequence_ = 0;
  Sequence ended_ = 0;
  Sequence firstUnsynced_ = noSequence;
  Ticket hurried_ = Ticket::None;
  bool wrote_ = false;
};

}  // namespace roost::broker
