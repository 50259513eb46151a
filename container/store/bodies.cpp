#include "store/bodies.hpp"

#include <malloc.h>

namespace roost::store {
namespace {

constexpr std::size_t worthReturningBytes = 4 << 20;

}  // namespace

Bodies::~Bodies() {
  for (const auto& page : pages_) {
    if (!page || heap_.bytes() == 0) continue;
    for (const Body& body : *page) {
      if (body.where >= onHeap) heap_.release(address(body), body.size);
    }
  }
}

broker::BodyId Bodies::addToJournal(std::string_view envelope, std::uint32_t references) {
  const journal::Position position = journal_.end();
  const broker::Slot slot = takeSlot();
  writeBody(journal_.append(bodyHeaderBytes + envelope.size()), slot, envelope);
  at(slot) = {position, static_cast<std::uint32_t>(envelope.size()), references};
  occupancy_.addBody(position, envelope.size());
  return broker::BodyId(slot);
}

broker::BodyId Bodies::addToHeap(std::string_view envelope, std::uint32_t references) {
  const broker::Slot slot = takeSlot();
  char* copy = heap_.allocate(envelope.size());
  envelope.copy(copy, envelope.size());
  at(slot) = {std::bit_cast<std::uint64_t>(copy) + onHeap, static_cast<std::uint32_t>(envelope.size()), references};
  return broker::BodyId(slot);
}

std::uint32_t Bodies::release(broker::BodyId id) {
  Body& body = at(broker::Slot(id));
  const std::uint32_t size = body.size;
  if (--body.references > 0) return size;
  if (body.where >= onHeap) {
    heap_.release(address(body), size);
  } else {
    occupancy_.removeBody(body.where, size);
  }
  freeSlot(broker::Slot(id));
  --count_;
  return size;
}

std::string_view Bodies::read(broker::BodyId id) {
  const Body& body = at(broker::Slot(id));
  if (body.where >= onHeap) return {address(body), body.size};
  return stored(body).substr(bodyHeaderBytes);
}

void Bodies::prefetch(broker::BodyId id) const {
  const Body& body = at(broker::Slot(id));
  const char* const bytes = body.where >= onHeap ? address(body) : journal_.cache().peek(body.where);
  if (bytes != nullptr) platform::prefetchForReading(bytes, body.size);
}

std::string_view Bodies::stored(const Body& body) {
  const std::size_t storedBytes = bodyHeaderBytes + body.size;
  const journal::Cache::View view = journal_.cache().read(body.where, storedBytes);
  if (view.readBack) {
    const auto change = peekChange({view.data, storedBytes});
    if (!change || change->kind != ChangeKind::Body || change->storedBytes != storedBytes || !change->isBodyIntact()) {
      throw journal::Damage("the message in " + journal_.segments().describe(body.where) + " fails its checksum");
    }
  }
  return {view.data, storedBytes};
}

void Bodies::moveForward(broker::Slot slot, journal::Position position) {
  if (!exists(slot) || at(slot).where != position) return;
  Body& body = at(slot);
  const journal::Position target = journal_.end();
  char* output = journal_.append(bodyHeaderBytes + body.size);  // first, since appending may evict the original
  stored(body).copy(output, bodyHeaderBytes + body.size);
  occupancy_.removeBody(position, body.size);
  occupancy_.addBody(target, body.size);
  body.where = target;
}

bool Bodies::hasSpareTable() const { return count_ == 0 && pages_.size() * sizeof(Page) > worthReturningBytes; }
bool Bodies::canShrink() const {
  return hasSpareTable() || (heap_.bytes() == 0 && heap_.peakBytes() > worthReturningBytes);
}

void Bodies::shrink() {
  if (!canShrink()) return;
  if (hasSpareTable()) {
    pages_.clear();
    pagesWithoutGaps_ = 0;
    firstFree_ = broker::noSlot;
  }
  heap_.dropSpares();
  ::malloc_trim(0);
}

void Bodies::restore(broker::Slot slot, journal::Position position, std::uint32_t size) {
  if (!exists(slot)) {
    pages_.resize(std::max(pages_.size(), slot / pageSlots + 1));
    pages_[slot / pageSlots] = std::make_unique<Page>();
  }
  at(slot) = {position, size, 0};
}

bool Bodies::restoreReference(broker::BodyId id) {
  if (!exists(broker::Slot(id))) return false;
  Body& body = at(broker::Slot(id));
  if (body.where == 0) return false;
  if (body.references++ == 0) {
    occupancy_.addBody(body.where, body.size);
    ++count_;
  }
  return true;
}

void Bodies::finishRestore() {
  for (std::size_t page = pages_.size(); page-- > 0;) {
    if (pages_[page]) freeUnusedSlots(page);
  }
}

broker::Slot Bodies::takeSlot() {
  if (firstFree_ == broker::noSlot) {
    while (pagesWithoutGaps_ < pages_.size() && pages_[pagesWithoutGaps_]) ++pagesWithoutGaps_;
    if (pagesWithoutGaps_ == pages_.size()) pages_.emplace_back();
    pages_[pagesWithoutGaps_] = std::make_unique<Page>();
    freeUnusedSlots(pagesWithoutGaps_);
  }
  ++count_;
  return std::exchange(firstFree_, at(firstFree_).size);
}

void Bodies::freeSlot(broker::Slot slot) { at(slot) = {0, std::exchange(firstFree_, slot), 0}; }

void Bodies::freeUnusedSlots(std::size_t page) {
  for (std::size_t slot = (page + 1) * pageSlots; slot-- > page * pageSlots;) {
    if (at(static_cast<broker::Slot>(slot)).references == 0) freeSlot(static_cast<broker::Slot>(slot));
  }
}

}  // namespace roost::store
