#include "broker/recent_ids.hpp"

namespace roost::broker {

RecentIds::Key RecentIds::keyOf(std::string_view id, std::uint64_t scope) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(id.data(), id.size(), scope);
  return {static_cast<std::int64_t>(hash.low64), static_cast<std::int64_t>(hash.high64)};
}

std::optional<std::int64_t> RecentIds::find(const Key& key, Timestamp now, Duration window) const {
  const auto found = items_.find(key);
  if (found == items_.end() || now >= found->second.at + window) return std::nullopt;
  return found->second.number;
}

void RecentIds::remember(const Key& key, std::int64_t number, Timestamp now) {
  Item& item = items_[key];
  if (item.slot == noSlot) {
    item.slot = ledger_.records().allocate();
    byAge_.emplace_back(now, key);
  }
  item.number = number;
  item.at = now;
  ledger_.saveRecord(item.slot, kind_, {key.first, key.second, now.time_since_epoch().count(), number});
}

bool RecentIds::forgetOld(Timestamp now, Duration window, std::size_t budget) {
  for (; !byAge_.empty() && byAge_.front().first + window <= now; byAge_.pop_front()) {
    if (budget-- == 0) return true;
    const auto item = items_.find(byAge_.front().second);
    if (item->second.at + window > now) {
      byAge_.emplace_back(item->second.at, item->first);
      continue;
    }
    ledger_.dropRecord(item->second.slot);
    items_.erase(item);
  }
  return false;
}

std::optional<Timestamp> RecentIds::nextToForget(Duration window) const {
  if (byAge_.empty()) return std::nullopt;
  return byAge_.front().first + window + std::chrono::seconds(1);  // late, so that they go in batches
}

void RecentIds::restore(Slot slot, RecordReader& record) {
  const Key key{record.next<std::int64_t>(), record.next<std::int64_t>()};
  const Timestamp at{Duration(record.next<std::int64_t>())};
  if (items_.try_emplace(key, Item{slot, record.next<std::int64_t>(), at}).second) byAge_.emplace_back(at, key);
}

void RecentIds::finishRestore() { std::ranges::sort(byAge_); }

}  // namespace roost::broker
