// Where a call's effects are written. Its memory is reused from call to call. One thread at a time.
#pragma once

#include "host/effects.hpp"

#include <algorithm>
#include <memory>

namespace roost::host {

class EffectBuffer {
 public:
  /// Far above what a broker takes in one transaction; it stops a loop that sends for ever.
  static constexpr std::size_t mostBytes = std::size_t{2} << 30;

  std::string_view bytes() const { return {data_.get(), size_}; }

  void clear() {
    size_ = 0;
    if (capacity_ > keptBytes) *this = {};
  }

  /// Adds an effect and returns where its `dataSize` bytes go.
  char* add(Effect::Kind kind, std::string_view key, std::size_t dataSize) {
    const std::size_t size = size_ + Effect::headerSize + key.size() + dataSize;
    if (size > capacity_) grow(size);
    char* at = data_.get() + std::exchange(size_, size);
    const std::array sizes{static_cast<std::uint32_t>(key.size()), static_cast<std::uint32_t>(dataSize)};
    *at = static_cast<char>(kind);
    std::memcpy(at + 1, sizes.data(), sizeof sizes);
    return std::copy(key.begin(), key.end(), at + Effect::headerSize);
  }

  void add(const Effect& effect) { std::ranges::copy(effect.data, add(effect.kind, effect.key, effect.data.size())); }

 private:
  static constexpr std::size_t keptBytes = 4 << 20;

  void grow(std::size_t size) {
    if (size > mostBytes) throw std::length_error("the call has sent and stored more than 2 GiB");
    const std::size_t capacity = std::clamp(2 * capacity_, size, mostBytes);
    auto larger = std::make_unique_for_overwrite<char[]>(capacity);
    std::copy_n(data_.get(), size_, larger.get());
    data_ = std::move(larger);
    capacity_ = capacity;
  }

  std::unique_ptr<char[]> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace roost::host
