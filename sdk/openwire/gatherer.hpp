// Gathers small pieces on their way to a std::string, because appending each to it costs several times as much.
// One thread at a time.
#pragma once

#include <boost/endian/conversion.hpp>

#include <array>
#include <concepts>
#include <cstring>
#include <string>

namespace roost::openwire {

class Gatherer {
 public:
  /// It lies outside the gatherer, whose position can then stay in a register.
  using Space = std::array<char, 1024>;

  Gatherer(Space& space, std::string& output) : space_(space), output_(output) {}

  template <std::integral Number>
  [[gnu::always_inline]] void addNative(Number number) {
    if (size_ > space_.size() - sizeof number) [[unlikely]]
      flush();
    std::memcpy(space_.data() + size_, &number, sizeof number);
    size_ += sizeof number;
  }

  template <std::integral Number>
  [[gnu::always_inline]] void addBigEndian(Number number) {
    if constexpr (sizeof number > 1) boost::endian::native_to_big_inplace(number);
    addNative(number);
  }

  void addBytes(std::string_view bytes) {
    if (bytes.size() <= space_.size() - size_) {
      size_ += bytes.copy(space_.data() + size_, bytes.size());
    } else {
      append(flush(), bytes);
    }
  }

  /// Returns the output, which lacks the latest pieces until this is called.
  [[gnu::always_inline]] std::string& flush() {
    append(output_, {space_.data(), size_});
    size_ = 0;
    return output_;
  }

 private:
  [[gnu::noinline]] static void append(std::string& output, std::string_view bytes) { output.append(bytes); }

  Space& space_;
  std::string& output_;
  std::size_t size_ = 0;
};

}  // namespace roost::openwire
