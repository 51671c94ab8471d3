// The innermost loop of every matrix product: whole numbers, summed over some quads of a block.
#pragma once

#include "common.h"

#define TL_KEEP_LOOP _Pragma("GCC unroll 1")
// Unrolled for each type, the plain set or a sanitised build would take minutes to compile.
#if defined(TL_PLAIN) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define TL_UNROLL_TUNED TL_KEEP_LOOP
#else
#define TL_UNROLL_TUNED TL_UNROLL
#endif
#define TL_INLINE_LAMBDA __attribute__((always_inline))

namespace taleloom {
namespace {

// Adds to sums[row][v] the products of `Quads` quads of each row, from `first` on, with the weights
// get(quad, v). Those are nibbles unless `Bytes`. `fetch` runs before each quad.
template <int Quads, bool Bytes, int Rows, int Vectors, class Get, class Fetch>
TL_INLINE void dot_quads(I (&sums)[Rows][Vectors], const Block* x, int first, Get get,
                         Fetch& fetch) {
#ifdef TL_ROW_PAIRS
  constexpr int kPaired = Rows / 2 * 2;
  if constexpr (kPaired > 0) {
    PairSums pairs[Rows / 2][Vectors] = {};
    TL_UNROLL_TUNED
    for (int quad = first; quad < first + Quads; quad += 2) {
      fetch(quad), fetch(quad + 1);
      TL_UNROLL_TUNED
      for (int v = 0; v < Vectors; ++v) {
        const I one = Bytes ? centred(get(quad, v)) : get(quad, v);
        const I next = Bytes ? centred(get(quad + 1, v)) : get(quad + 1, v);
        TL_UNROLL_TUNED
        for (int r = 0; r < kPaired; r += 2) {
          const auto rows = load_row_pair(x[r].codes + quad * kQuad, x[r + 1].codes + quad * kQuad);
          pairs[r / 2][v] = dot_row_pair(pairs[r / 2][v], one, next, rows);
        }
      }
    }
    TL_UNROLL_TUNED
    for (int i = 0; i < Rows / 2 * Vectors; ++i) {
      const int r = i / Vectors * 2, v = i % Vectors;
      sums[r][v] = add(sums[r][v], first_row(pairs[r / 2][v]));
      sums[r + 1][v] = add(sums[r + 1][v], second_row(pairs[r / 2][v]));
    }
  }
#else
  constexpr int kPaired = 0;
#endif
  TL_UNROLL_TUNED
  for (int quad = first; quad < first + Quads * (kPaired < Rows); ++quad) {
    if constexpr (kPaired == 0) fetch(quad);
    I weights[Vectors];
    TL_UNROLL_TUNED
    for (int v = 0; v < Vectors; ++v) weights[v] = get(quad, v);
    TL_UNROLL_TUNED
    for (int r = kPaired; r < Rows; ++r) {
      const I inputs = splat_lane(x[r].codes + quad * kQuad);
      TL_UNROLL_TUNED
      for (int v = 0; v < Vectors; ++v) {
        sums[r][v] = Bytes ? dot_bytes(sums[r][v], weights[v], inputs)
                           : dot_nibbles(sums[r][v], weights[v], inputs);
      }
    }
  }
}

// Adds two quads to sums[row][v] of 32 bits, where no more fit in 16. Each row is widened at once,
// since the narrow sums of all rows would not fit in the registers beside the wide ones.
template <int Rows, int Vectors, class Get, class Fetch>
TL_INLINE void dot_two_quads(I (&sums)[Rows][Vectors], const Block* x, int first, Get get,
                             Fetch& fetch) {
  constexpr int16_t kOnes[] = {1, 1};
  I weights[2][Vectors];
  TL_UNROLL_TUNED
  for (int step = 0; step < 2; ++step) {
    fetch(first + step);
    TL_UNROLL_TUNED
    for (int v = 0; v < Vectors; ++v) weights[step][v] = get(first + step, v);
  }
  TL_UNROLL_TUNED
  for (int r = 0; r < Rows; ++r) {
    const I one = splat_lane(x[r].codes + first * kQuad);
    const I next = splat_lane(x[r].codes + (first + 1) * kQuad);
    TL_UNROLL_TUNED
    for (int v = 0; v < Vectors; ++v) {
      const I narrow = dot_nibbles(dot_nibbles(I{}, weights[0][v], one), weights[1][v], next);
      sums[r][v] = dot_pairs(sums[r][v], narrow, splat_lane(kOnes));
    }
  }
}

}  // namespace
}  // namespace taleloom
