// Gathers small pieces on their way to a std::string, because appending each to it costs several times as much.
// One thread at a time.
#pragma once

#include <boost/endian/conversion.hpp>

#include <array>
#include <concepts>
#include <cstring>
#include <string>
#include <utility>

namespace roost::openwire {

class Gatherer {
 public:
  explicit Gatherer(std::string& output) : output_(output) {}

  template <std::integral Number>
  [[gnu::always_inline]] void addNative(Number number) {
    if (size_ + sizeof number > gathered_.size()) [[unlikely]]
      flush();
    const std::size_t position = size_;
    std::memcpy(gathered_.data() + position, &number, sizeof number);
    size_ = position + sizeof number;
  }

  template <std::integral Number>
  [[gnu::always_inline]] void addBigEndian(Number number) {
    if constexpr (sizeof number > 1) boost::endian::native_to_big_inplace(number);
    addNative(number);
  }

  void addBytes(std::string_view bytes) {
    if (bytes.size() <= gathered_.size() - size_) {
      size_ += bytes.copy(gathered_.data() + size_, bytes.size());
    } else {
      flush().append(bytes);
    }
  }

  /// Returns the output, which lacks the latest pieces until this is called.
  [[gnu::noinline]] std::string& flush() { return output_.append(gathered_.data(), std::exchange(size_, 0)); }

 private:
  std::string& output_;
  std::size_t size_ = 0;
  std::array<char, 1024> gathered_;
};

}  // namespace roost::openwire
