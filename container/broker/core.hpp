// The broker's parts, joined. Its clients, consumers and scans work on these.
#pragma once

#include "broker/agenda.hpp"
#include "broker/dead_letters.hpp"
#include "broker/recent_ids.hpp"

#include <random>

namespace roost::broker {

class Committer;
class Feed;
class Party;

inline constexpr Duration producerMarkWindow = std::chrono::hours(24);

struct Core {
  Core(Storage& storage, Limits given, std::uint64_t seed) : limits(std::move(given)), random(seed), ledger(storage) {}

  Limits limits;
  Timestamp now;
  std::minstd_rand random;
  Ledger ledger;
  Index index{ledger};
  Directory directory{ledger, index, limits};
  Handlers handlers{ledger, index, directory, limits};
  DeadLetters deadLetters{ledger, index, directory, handlers};
  RecentIds dedupIds{ledger, RecordKind::DedupId};
  RecentIds producerMarks{ledger, RecordKind::ProducerMark};
  Agenda agenda;
  std::unique_ptr<Contents> contents;
  std::shared_ptr<Committer> committer;

  TextTable<std::weak_ptr<Feed>> sharedFeeds;
  TextTable<Party*> clientIds;
  std::map<Destination, Party*> temporaries;
  std::vector<Party*> temporaryWatchers;

  /// Those that await a sync or room. One that leaves is replaced by null, as that may happen while they are told.
  std::vector<Party*> waiting;
  bool waitingChanged = false;
  std::uint64_t reliefWhenNotified = 0;

  std::size_t clients = 0;
  std::size_t openTransactionBytes = 0;
  std::uint64_t otherRelief = 0;  // counts changes of limits, state and dedup ids

  /// Changes whenever a limit that was reached may no longer be.
  std::uint64_t relief() const { return index.removals() + otherRelief; }
};

}  // namespace roost::broker
