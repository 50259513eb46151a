// Reads what can still be read of a damaged journal. It changes nothing. One thread.
#pragma once

#include "journal/reader.hpp"

namespace roost::journal {

class Salvage {
 public:
  class Visitor {
   public:
    virtual ~Visitor() = default;

    /// Also shown a synced batch that fails its checksum. Returns whether it could use it.
    virtual bool batch(const Batch& batch) = 0;

    /// Synced batches are lost from `start` on, up to the next one shown.
    virtual void gap(Position start, std::uint64_t bytes) = 0;
  };

  /// Throws for a later format.
  explicit Salvage(platform::Disk& disk);

  /// What is wrong with the head, if anything. Without it, the loss of the oldest or newest batches cannot be seen.
  const std::optional<std::string>& headFault() const { return headFault_; }

  /// Goes through the batches in order. Like a start, it leaves out a torn tail.
  void visit(Visitor& visitor);

  Segments& segments() { return segments_; }

 private:
  void guessHead();
  Position nextCandidate(Position position) const;
  Position findSyncedEnd();

  std::vector<Segment> files_;
  Segments segments_;
  Head head_;
  std::optional<std::string> headFault_;
};

}  // namespace roost::journal
