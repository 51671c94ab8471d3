// The vector layer for NEON with Arm's matrix instructions, which take two rows at a time.
#pragma once

#include "neon.h"

#define TL_ROW_PAIRS

namespace taleloom {
namespace {

// Two rows' sums for the four outputs of a vector, as two squares of two outputs each.
struct PairSums {
  I low, high;
};

// Eight inputs of each of two rows.
inline int8x16_t load_row_pair(const int8_t* first, const int8_t* second) {
  return vcombine_s8(vld1_s8(first), vld1_s8(second));
}

// Full-range weights are centred, as for dot_bytes.
inline I centred(I weights) { return veorq_s32(weights, vreinterpretq_s32_u8(vdupq_n_u8(0x80))); }

// Adds the products with two quads of weights. Zipped, they are eight inputs for each output.
inline PairSums dot_row_pair(PairSums sums, I quad, I next_quad, int8x16_t rows) {
  return {vmmlaq_s32(sums.low, rows, vreinterpretq_s8_s32(vzip1q_s32(quad, next_quad))),
          vmmlaq_s32(sums.high, rows, vreinterpretq_s8_s32(vzip2q_s32(quad, next_quad)))};
}

inline I first_row(PairSums sums) {
  return vcombine_s32(vget_low_s32(sums.low), vget_low_s32(sums.high));
}
inline I second_row(PairSums sums) {
  return vcombine_s32(vget_high_s32(sums.low), vget_high_s32(sums.high));
}

}  // namespace
}  // namespace taleloom
