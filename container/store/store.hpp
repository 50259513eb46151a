// Keeps a broker's contents in a journal. Every call is on the broker's thread; the store has its own for the disk.
//
//   Store store(home / "data/journal", limits, [&] { loop.post([] {}); });
//   Broker broker(store.storage(), brokerLimits);
//   store.recover(broker.contents());
//   while (serving) { ...; store.poll(); ...; broker.dispatch(); ...; store.flush(leisure); }
//   store.close();
//
// A failed write or sync, or damage found while reading, throws std::exception from here or through the broker. The
// process must then end: what is on the disk is no longer known.
#pragma once

#include "broker/storage.hpp"
#include "store/types.hpp"

#include <filesystem>
#include <functional>
#include <memory>

namespace roost::store {

class Store {
 public:
  /// Makes `folder` if it is missing. `wake` is called from other threads when poll() has something to do.
  Store(const std::filesystem::path& folder, const Limits& limits, std::function<void()> wake);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  /// Without close(), it leaves the journal as a crash would.
  ~Store();

  broker::Storage& storage();

  /// Replays the journal, once, before any other use. Throws, naming file and offset and changing nothing, if the
  /// journal is damaged or of a later format. `contents` must outlive the last poll().
  Recovery recover(broker::Contents& contents);

  void setLimits(const Limits& limits);

  /// Takes note of finished syncs and does a bounded step of compaction. Dispatch the broker afterwards. Returns true
  /// if it has more to do at once, so that the loop should not sleep. Cheap when idle.
  bool poll();

  /// Hands what was committed to the disk. Call it before the loop sleeps. An idle caller may do a quick sync itself:
  /// then it returns true, and poll() has news.
  bool flush(Leisure leisure);

  /// Returns to the system the memory of a backlog that has gone. Taking it again is slow, so call it at most once a
  /// second.
  void shrink();
  bool canShrink() const;

  /// Syncs all that was committed and has space, and marks the journal as closed. Afterwards the broker may still
  /// be destroyed, but nothing more is stored.
  void close();

  Statistics statistics() const;

  struct BackupResult {
    std::string error;  // empty when it succeeded
    std::uint64_t bytes = 0;
  };

  /// Copies all that is synced now into `folder`, which must be missing or empty, as a journal that opens like any
  /// other. The copying is done on another thread; `done` is called from a later poll(), also for a failure.
  void backup(const std::filesystem::path& folder, std::function<void(const BackupResult&)> done);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace roost::store
