// What the benchmark's programs share, so that Roost and its peers get the same messages and the same checks. C++17.
#pragma once

#include <algorithm>
#include <atomic>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace bench {

using Clock = std::chrono::steady_clock;
constexpr std::size_t bodyBytes = 256;
constexpr std::size_t numberDigits = 10;

inline double seconds(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }
inline double secondsSince(Clock::time_point start) { return seconds(Clock::now() - start); }

/// Ends the program, from any thread: a run that went wrong has no figure.
inline void require(bool holds, const char* failure) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", failure);
  std::_Exit(1);
}

/// Makes bodies that end in their number, which a handler's prefix leaves readable.
class Bodies {
 public:
  std::string_view numbered(int number) {
    for (std::size_t place = 1; place <= numberDigits; ++place, number /= 10) {
      text_[bodyBytes - place] = static_cast<char>('0' + number % 10);
    }
    return text_;
  }

 private:
  std::string text_ = std::string(bodyBytes, 'x');
};

inline int numberOf(std::string_view body) {
  require(body.size() >= bodyBytes, "a body was cut short");
  int number = -1;
  std::from_chars(body.data() + body.size() - numberDigits, body.data() + body.size(), number);
  return number;
}

/// Checks that each number below a count arrives once. One thread marks; any may read `arrived`.
class alignas(64) Tally {
 public:
  void expect(int count) { seen_.assign(count, false); }

  int mark(std::string_view body) {
    const int number = numberOf(body);
    require(number >= 0 && static_cast<std::size_t>(number) < seen_.size(), "a message arrived that was not sent");
    require(!seen_[number], "a message arrived twice");
    seen_[number] = true;
    arrived_.store(arrived() + 1, std::memory_order_relaxed);
    return number;
  }

  int arrived() const { return arrived_.load(std::memory_order_relaxed); }

 private:
  std::vector<bool> seen_;
  std::atomic<int> arrived_{0};
};

/// Sends `count` bodies and returns their rate, timed until every tally has them all. The sender stays within a window
/// of the slowest receiver, since core NATS drops what a subscriber cannot keep up with.
template <class Send>
double streamRate(int count, const std::vector<Tally>& tallies, Send send) {
  constexpr int window = 20'000;
  constexpr int stride = 500;
  const auto start = Clock::now();
  const auto awaitArrivals = [&](int wanted) {
    for (const Tally& tally : tallies) {
      while (tally.arrived() < wanted) {
        require(secondsSince(start) < 120, "messages were lost");
        std::this_thread::sleep_for(std::chrono::microseconds(200));
      }
    }
  };
  Bodies bodies;
  for (int number = 0; number < count; ++number) {
    if (number % stride == 0) awaitArrivals(number - window);
    send(bodies.numbered(number));
  }
  awaitArrivals(count);
  return count / secondsSince(start);
}

}  // namespace bench
