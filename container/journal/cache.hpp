// The parts of the journal that are in memory: chunks that batches were built in, and blocks read back from the disk.
// Broker thread only.
#pragma once

#include "journal/buffer.hpp"
#include "journal/segments.hpp"

#include <future>
#include <list>
#include <map>

namespace roost::journal {

class Cache {
 public:
  struct View {
    const char* data;
    bool readBack;  // so not yet checked
  };

  /// `chunkBytes` is the usual size of a chunk and of a sequential read. `readsAhead` says where the next such read
  /// runs.
  Cache(Segments& segments, std::size_t chunkBytes, std::launch readsAhead)
      : segments_(segments), chunkBytes_(chunkBytes), readsAhead_(readsAhead) {}

  /// The range lies in one batch. The view lasts until the next call of read, addChunk, trim or forget.
  View read(Position position, std::size_t size) {
    if (position < recent_.start || position + size > recent_.end) locate(position, size);
    return {recent_.data + (position - recent_.start), recent_.readBack};
  }

  /// Null unless it lies with what was read last. Only for prefetching.
  const char* peek(Position position) const {
    return position >= recent_.start && position < recent_.end ? recent_.data + (position - recent_.start) : nullptr;
  }

  /// Begins a chunk of at least `size` bytes at `start`, where the one before now ends. It begins with a copy of
  /// `carried`, which may point into that one.
  std::span<char> addChunk(Position start, std::size_t size, std::string_view carried);

  /// Only what is synced can be dropped.
  void setSynced(Position synced) { synced_ = synced; }
  void setBudget(std::uint64_t bytes) { budgetBytes_ = bytes; }
  void trim() {
    if (bytes() > budgetBytes_) makeRoom(0);
  }

  /// Drops what lies wholly before `position`.
  void forget(Position position);

  /// Waits for the reads ahead that begin before `position`, whose segments are about to go.
  void finishReads(Position position);

  /// What is dropped is kept for use again, within the budget. This frees what has not been used since the last call.
  void shrink();
  bool canShrink() const;

  std::uint64_t bytes() const { return chunksBytes_ + blocksBytes_ + sparesBytes_; }
  std::uint64_t readBytes() const { return readBytes_; }

 private:
  struct Piece {
    Position start = 0;
    Position end = 0;
    Buffer buffer;
    std::future<void> reading;  // of a block read ahead, until its first use
  };
  using Blocks = std::list<Piece>;

  void locate(Position position, std::size_t size);
  const Piece* lastBlockFrom(Position position) const;
  bool hasBlockBeyond(Position position) const;
  Blocks::iterator findBlock(Position position, std::size_t size);
  Blocks::iterator readBlock(Position position, std::size_t size, const Piece* before);
  void readAhead(Blocks::iterator block, Position position, std::size_t size);
  Blocks::iterator addBlock(Piece block);
  Buffer obtain(std::size_t size);
  void makeRoom(std::size_t size);
  bool dropOne();
  bool canDropChunk() const { return chunks_.size() > 1 && chunks_.front().end <= synced_; }
  void dropChunk();
  void dropSpare();
  void dropBlock(Blocks::iterator block);
  void keepSpare(Buffer buffer);

  Segments& segments_;
  std::size_t chunkBytes_;
  std::launch readsAhead_;
  std::uint64_t budgetBytes_ = 0;
  Position synced_ = 0;

  struct {
    Position start = 0;
    Position end = 0;
    const char* data = nullptr;
    bool readBack = false;
  } recent_;

  std::deque<Piece> chunks_;  // consecutive, up to the journal's end
  Blocks blocks_;             // least recently used first
  std::map<Position, Blocks::iterator> blocksByStart_;
  std::vector<Buffer> spares_;
  std::uint64_t chunksBytes_ = 0;
  std::uint64_t blocksBytes_ = 0;
  std::uint64_t sparesBytes_ = 0;
  std::uint64_t unusedSparesBytes_ = 0;  // the least that it has been since the last shrink
  std::uint64_t readBytes_ = 0;
};

}  // namespace roost::journal
