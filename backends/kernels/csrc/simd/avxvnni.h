// The vector layer for AVX2 with VNNI at 256 bits. plain.h defines each operation.
#pragma once

#include "avx256.h"

namespace taleloom {
namespace {

constexpr int kByteBias = 0;
constexpr bool kNarrowSums = false;

inline I dot_bytes(I sum, I weights, I x) { return _mm256_dpbusd_avx_epi32(sum, weights, x); }
inline I dot_nibbles(I partial, I weights, I x) { return dot_bytes(partial, weights, x); }
inline I widen(I partial) { return partial; }
inline I dot_pairs(I sum, I a, I b) { return _mm256_dpwssd_avx_epi32(sum, a, b); }

}  // namespace
}  // namespace taleloom
