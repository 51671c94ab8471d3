// All of the vector layer for 256 bits but its integer products. plain.h defines each operation.
#pragma once

#include <immintrin.h>
#include <stdint.h>
#include <string.h>

namespace taleloom {
namespace {

constexpr int kLanes = 8;
constexpr int kTileRows = 4, kTileVectors = 2;
constexpr int kAccumulators = 8;

using F = __m256;
using I = __m256i;

// Keeps a running sum in its register. Without this the compiler regroups the additions into a
// tree, whose leaves do not fit in sixteen registers.
inline I pinned(I x) {
  asm("" : "+x"(x));
  return x;
}

inline F splat(float x) { return _mm256_set1_ps(x); }
inline F load(const float* p) { return _mm256_loadu_ps(p); }
inline void store(float* p, F x) { _mm256_storeu_ps(p, x); }
inline F mul_add(F a, F b, F c) { return _mm256_fmadd_ps(a, b, c); }
inline F max(F a, F b) { return _mm256_max_ps(a, b); }
inline F min(F a, F b) { return _mm256_min_ps(a, b); }
inline float total(F x) {
  x += _mm256_permute2f128_ps(x, x, 1);
  x += _mm256_permute_ps(x, 0x4e);
  return _mm256_cvtss_f32(x + _mm256_permute_ps(x, 0xb1));
}
inline float largest(F x) {
  x = max(x, _mm256_permute2f128_ps(x, x, 1));
  x = max(x, _mm256_permute_ps(x, 0x4e));
  return _mm256_cvtss_f32(max(x, _mm256_permute_ps(x, 0xb1)));
}

inline F to_float(I x) { return _mm256_cvtepi32_ps(x); }
inline I to_int(F x) { return _mm256_cvtps_epi32(x); }
inline F power_of_two(I n) {
  return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_add_epi32(n, _mm256_set1_epi32(127)), 23));
}

inline F load_halves(const uint16_t* p) { return _mm256_cvtph_ps(_mm_loadu_si128((__m128i*)p)); }
inline void store_halves(uint16_t* p, F x) {
  _mm_storeu_si128((__m128i*)p, _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}
inline I load_bytes(const uint8_t* p) { return _mm256_cvtepu8_epi32(_mm_loadu_si64(p)); }
inline __m128i words(I x) {
  return _mm_packs_epi32(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1));
}
inline void store_bytes(int8_t* p, I x) { _mm_storeu_si64(p, _mm_packs_epi16(words(x), words(x))); }
inline void store_words(int16_t* p, I x) { _mm_storeu_si128((__m128i*)p, words(x)); }

inline I load_lanes(const uint8_t* p) { return _mm256_loadu_si256((const I*)p); }
inline void store_lanes(uint8_t* p, I x) { _mm256_storeu_si256((I*)p, x); }
inline I splat_lane(const void* p) {
  int32_t lane;
  memcpy(&lane, p, sizeof lane);
  return _mm256_set1_epi32(lane);
}
inline I low_nibbles(I x) { return _mm256_and_si256(x, _mm256_set1_epi8(0x0f)); }
inline I high_nibbles(I x) { return low_nibbles(_mm256_srli_epi16(x, 4)); }
inline I add(I a, I b) { return _mm256_add_epi32(a, b); }
inline I shift_left(I x, int n) {
  return n < 0 ? _mm256_srli_epi32(x, -n) : _mm256_slli_epi32(x, n);
}
inline I look_up(I table, I nibbles) { return _mm256_shuffle_epi8(table, nibbles); }
inline I load_pairs(const int8_t* p) { return _mm256_cvtepi8_epi16(_mm_loadu_si128((__m128i*)p)); }

}  // namespace
}  // namespace taleloom
