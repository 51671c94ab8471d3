// AVX-VNNI's two instructions in plain C++, for a processor that has only AVX2.
#include <immintrin.h>
#include <stdint.h>
#include <string.h>

template <class A, class B>
static __attribute__((noinline)) __m256i dot_in_lanes(__m256i sums, __m256i a, __m256i b) {
  constexpr int kCount = sizeof(__m256i) / sizeof(A);
  int32_t lanes[8];
  A left[kCount];
  B right[kCount];
  memcpy(lanes, &sums, sizeof lanes), memcpy(left, &a, sizeof a), memcpy(right, &b, sizeof b);
  for (int i = 0; i < kCount; ++i) lanes[i * 8 / kCount] += left[i] * right[i];
  memcpy(&sums, lanes, sizeof sums);
  return sums;
}

#define _mm256_dpbusd_avx_epi32 dot_in_lanes<uint8_t, int8_t>
#define _mm256_dpwssd_avx_epi32 dot_in_lanes<int16_t, int16_t>
