// A store that keeps bodies in memory and nothing on disk, for a broker that need not outlive its process.
#pragma once

#include "broker/storage.hpp"

#include <deque>
#include <vector>

namespace roost::broker {

class MemoryStorage : public Storage {
 public:
  Room room(std::size_t, bool, Claimant) override { return Room::Available; }
  std::string whyFull() const override { return {}; }

  BodyId addBody(std::string_view envelope, bool /*persistent*/, std::uint32_t references) override {
    if (free_.empty()) {
      free_.push_back(static_cast<Slot>(bodies_.size()));
      bodies_.emplace_back();
    }
    const Slot slot = free_.back();
    free_.pop_back();
    bodies_[slot] = {std::string(envelope), references};
    return BodyId(slot);
  }

  std::uint32_t releaseBody(BodyId body) override {
    const std::uint32_t size = bodySize(body);
    if (--bodies_[Slot(body)].references == 0) {
      std::string().swap(bodies_[Slot(body)].envelope);
      free_.push_back(Slot(body));
    }
    return size;
  }

  std::uint32_t bodySize(BodyId body) const override { return std::uint32_t(bodies_[Slot(body)].envelope.size()); }
  std::string_view readBody(BodyId body) override { return bodies_[Slot(body)].envelope; }

  Place saveEntry(Slot, const SavedEntry&, Place) override { return Place{1}; }
  void removeEntry(Slot, Place) override {}
  Place saveRecord(Slot, std::string_view, Place, std::size_t) override { return Place{1}; }
  void removeRecord(Slot, Place, std::size_t) override {}
  void commit(Sequence, Sequence) override {}
  Sequence firstUnsynced() const override { return noSequence; }

 private:
  struct Body {
    std::string envelope;
    std::uint32_t references = 0;
  };
  std::deque<Body> bodies_;
  std::vector<Slot> free_;
};

}  // namespace roost::broker
