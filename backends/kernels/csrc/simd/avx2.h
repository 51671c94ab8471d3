// The vector layer for AVX2 with FMA and F16C. plain.h defines each operation.
#pragma once

#include "avx256.h"

namespace taleloom {
namespace {

constexpr int kByteBias = 128;
constexpr bool kNarrowSums = true;

// Sums stay in 16 bits: eight steps reach at most 8 · 2 · 15 · 127 = 30,480.
inline I dot_nibbles(I partial, I weights, I x) {
  return pinned(_mm256_add_epi16(partial, _mm256_maddubs_epi16(weights, x)));
}
inline I widen(I partial) { return _mm256_madd_epi16(partial, _mm256_set1_epi16(1)); }
// Two full bytes would overflow 16 bits, so weights are centred and their signs moved over to x.
inline I dot_bytes(I sum, I weights, I x) {
  const I centred = _mm256_xor_si256(weights, _mm256_set1_epi8(-128));
  const I pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(centred), _mm256_sign_epi8(x, centred));
  return pinned(_mm256_add_epi32(sum, widen(pairs)));
}

inline I dot_pairs(I sum, I a, I b) {
  return pinned(_mm256_add_epi32(sum, _mm256_madd_epi16(a, b)));
}

}  // namespace
}  // namespace taleloom
