#include "broker/backlog.hpp"

#include "broker/names.hpp"

namespace roost::broker {

void Cursor::attach(Backlog& to) {
  backlog = &to;
  to.cursors.push_back(this);
  for (int list = 0; list < listCount; ++list) moveTo(list, to.lists[list].first);
}

void Cursor::detach() {
  if (backlog != nullptr) std::erase(std::exchange(backlog, nullptr)->cursors, this);
  unvisited = 0;
}

void Backlog::encode(std::string& record) const {
  encodeRecord(record, RecordKind::Backlog,
               {std::int8_t(kind), std::int8_t(destination.kind()), destination.name(), seen.written, seen.beforeCrash,
                name, formerName, clientId, user, selectorText, stringsConvert, noLocal, paused});
}

void Backlog::load(RecordReader& record) {
  kind = Kind(record.next<std::int8_t>());
  const auto destinationKind = DestinationKind(record.next<std::int8_t>());
  if (kind < Kind::Queue || kind > Kind::Discarded || destinationKind < DestinationKind::Queue ||
      destinationKind > DestinationKind::Topic) {
    throw FormatError("a stored queue or subscription is of an unknown kind");
  }
  destination = Destination(destinationKind, record.next<std::string>());
  const auto written = record.next<Sequence>();
  seen.beforeCrash = std::max(written, record.next<Sequence>());
  for (std::string* text : {&name, &formerName, &clientId, &user, &selectorText}) *text = record.next<std::string>();
  for (bool* flag : {&stringsConvert, &noLocal, &paused}) *flag = record.next<bool>();
  if (kind != Kind::Subscription) return;
  selector = selector::Selector(selectorText, stringsConvert);
  topics = members(destination);
}

void Backlog::renewSeenMark(Ledger& ledger, Sequence order, Timestamp now) {
  // A long step saves syncs under load; a short one marks fewer messages needlessly after a crash.
  constexpr Sequence shortestStep = 64;
  constexpr Sequence longestStep = 1 << 19;
  const Duration since = now - seen.writtenAt;
  if (since < Duration(25)) seen.step *= 4;
  if (since > Duration(250)) seen.step /= 4;
  seen.step = std::clamp(seen.step, shortestStep, longestStep);

  if (ledger.isDurable(seen.ticket)) seen.synced = seen.written;
  seen.written = std::max(seen.written, order + seen.step);
  seen.renewAt = order + seen.step / 2;
  seen.writtenAt = now;
  save(ledger);
  seen.ticket = ledger.commit();
}

void Backlog::clearSeenMark(Ledger& ledger) {
  const bool wasWritten = seen.written != 0;
  seen = {.beforeCrash = seen.beforeCrash};
  if (wasWritten) save(ledger);
}

}  // namespace roost::broker
