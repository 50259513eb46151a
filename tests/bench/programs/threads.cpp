// bench_threads compute|wait MICROSECONDS THREADS COUNT: does the relay handler's work on bare threads, with no
// messages, and prints the calls a second.
#include "workload.hpp"

#include <ctime>
#include <iostream>

namespace {

void compute(std::chrono::microseconds duration) {
  const auto used = [] {
    timespec time{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  for (const auto end = used() + duration; used() < end;) continue;
}

}  // namespace

int main(int argc, char** argv) {
  bench::require(argc == 5, "usage: bench_threads compute|wait MICROSECONDS THREADS COUNT");
  const bool computes = std::string_view(argv[1]) == "compute";
  const std::chrono::microseconds duration(std::stoi(argv[2]));
  std::vector<std::jthread> threads(std::stoi(argv[3]));
  const int count = std::stoi(argv[4]);

  std::atomic<int> left = count;
  const auto start = bench::Clock::now();
  for (auto& thread : threads) {
    thread = std::jthread([&] {
      while (left-- > 0) computes ? compute(duration) : std::this_thread::sleep_for(duration);
    });
  }
  threads.clear();
  std::cout << count / bench::secondsSince(start) << '\n';
}
