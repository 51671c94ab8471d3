// Prints [bytes read a second, 4-bit products a second]. Compiled over one of the vector layers.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

using namespace taleloom;

constexpr size_t kBytes = size_t{1} << 30, kLine = 64, kAhead = 4096, kSteps = 20'000'000;
constexpr int kSums = 8, kTries = 7;

template <class Body>
static double best_seconds(int threads, Body body) {
  std::chrono::duration<double> best{1e9};
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::thread> running;
    for (int thread = 0; thread < threads; ++thread) running.emplace_back(body, thread);
    for (std::thread& thread : running) thread.join();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

int main(int, char** arguments) {
  const int threads = atoi(arguments[1]);
  const std::vector<uint8_t> memory(kBytes + kAhead + kLine, 1);
  const double reading = best_seconds(threads, [&](int thread) {
    I all{};
    const uint8_t* share = memory.data() + kBytes / threads * thread;
    for (size_t i = 0; i < kBytes / threads; i += kLine) {
      __builtin_prefetch(share + i + kAhead);
      all ^= load_lanes(share + i);
    }
    asm volatile("" : : "m"(all));
  });
  const double multiplying = best_seconds(threads, [&](int) {
    I sums[kSums] = {};
    const I x = load_lanes(memory.data());
    for (size_t step = 0; step < kSteps; ++step) {
      const uint8_t* weights = memory.data() + step % 2 * kSums * sizeof(I);
#pragma GCC unroll 8
      for (int i = 0; i < kSums; ++i)
        sums[i] = dot_nibbles(sums[i], load_lanes(weights + i * sizeof(I)), x);
    }
    for (I sum : sums) asm volatile("" : : "m"(sum));
  });
  printf("[%g, %g]\n", kBytes / reading,
         double(threads) * kSteps * kSums * sizeof(I) / multiplying);
}
