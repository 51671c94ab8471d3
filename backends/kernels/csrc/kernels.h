// What a kernel set provides, and the data that the kernels exchange.
//
// Every kernel gives a row the same bits whichever other rows it is computed with: sums run in a
// fixed order, and the build forbids the compiler to fuse or reorder float arithmetic.
#pragma once

#include <stddef.h>

#include "engine.h"

namespace taleloom {

constexpr int kBlock = 32;            // values that share an activation scale; tokens in a page
constexpr int kPanel = 64;            // outputs of a matrix that lie together
constexpr int kMaxSegmentBlocks = 4;  // see tl_matrix
constexpr int kMaxHeadDim = 512;
constexpr int kMaxQueries = 16;    // queries that make one trip through the pages together
constexpr int kScorePadding = 16;  // keeps rows of scores from falling into the same cache sets

// These helpers are static so that no copy compiled for a wider instruction set can be linked
// into code that runs on a narrower one.
static constexpr int ceil_div(int a, int b) { return (a + b - 1) / b; }
static constexpr int lesser(int a, int b) { return a < b ? a : b; }
static constexpr int greater(int a, int b) { return a > b ? a : b; }

static constexpr int whole_blocks(int size) { return ceil_div(size, kBlock) * kBlock; }

static constexpr int panels(const tl_matrix& matrix) { return ceil_div(matrix.outputs, kPanel); }
static constexpr int blocks(const tl_matrix& matrix) {
  return matrix.segments * matrix.segment_blocks;
}

// Whether it is of a GGUF type that has one minimum for each block.
static constexpr bool has_block_minima(const tl_matrix& matrix) {
  const int format = matrix.format;
  return format == TL_Q4_1 || format == TL_Q5_1 || format == TL_Q4_K || format == TL_Q5_K;
}

constexpr int kRowsPerTask = 8;  // that a thread rounds: eight Blocks fill whole cache lines

// 32 activations of one row. A matrix's input is laid out as [block][row].
struct Block {
  int8_t codes[kBlock];
  float scale;
  union {
    // In groups, of the values from the start of the segment to the end of this block.
    // With `has_block_minima`, of the block's codes.
    float sum;
    int16_t half_sums[2];  // for GGUF's other types: of the first sixteen codes, and of the rest
  };
};

// A page is [layer][KV head][keys, values] records. A record holds 32 tokens as square tiles of 32
// dimensions each, then their scales (see kernels/cache.h).
static constexpr size_t record_bytes(int head_dim, int format) {
  const size_t tiles = ceil_div(head_dim, kBlock), values = tiles * kBlock * kBlock;
  switch (format) {
    case TL_KV_U8:
      return values + 2 * kBlock * sizeof(float);
    case TL_KV_MXINT8:
      return values + tiles * kBlock;
    case TL_KV_F16:
      return values * sizeof(uint16_t);
    default:
      return values * sizeof(float);
  }
}

static constexpr size_t page_bytes(int layers, int kv_heads, int head_dim, int format) {
  return record_bytes(head_dim, format) * 2 * kv_heads * layers;
}

// One KV head of one layer, across all pages.
struct HeadCache {
  uint8_t* keys;  // in page 0
  uint8_t* values;
  size_t page_bytes;
  int head_dim;
  int format;
  float score_scale, score_cap;
};

// One attention head of one row, which sees slots [first, end) of its sequence.
struct Query {
  float* values;  // [head_dim]: the query on entry, the result on return
  const int32_t* pages;
  int first, end;
};

// One token in one head of a delta net: S ← decay·S; S ← S + key · beta·(value − Sᵀkey)ᵀ.
struct DeltaStep {
  const float* before;  // S, as [strip][key_dim][kBlock values]
  float* after;         // which may be the same
  const float *query, *key;
  float* value;  // Sᵀquery on return
  int key_dim, value_dim;
  float decay, beta;
};

struct Kernels {
  const char* name;
  void (*normalise)(const float* x, const float* weight, int size, float epsilon, float* out);
  void (*rotate)(float* head, const float* rotary, int head_dim);
  // Rounds one row for `matrix`. `out` points at that row's first block, among `rows` rows.
  void (*quantise)(const tl_matrix& matrix, const float* x, int rows, Block* out);
  // out[rows][kPanel] = one panel of x · matrix + bias.
  void (*multiply)(const tl_matrix& matrix, int panel, const Block* x, int rows, float* out);
  // out[count] = float16 weights[count][size] · x, unrounded. kBlock divides `size`.
  void (*multiply_halves)(const uint16_t* weights, int count, int size, const float* x, float* out);
  // out[rows][kPanel] += x[rows][rank] · float16 weights[rank][kPanel].
  void (*add_low_rank)(const uint16_t* weights, int rank, const float* x, int rows, float* out);
  // The logarithm of the sum of e^x.
  float (*log_sum)(const float* x, int size);
  // gate = activation(gate) · up. `up` may be null.
  void (*activate)(int activation, float* gate, const float* up, int size);
  // x = limit · tanh(x / limit).
  void (*cap)(float* x, int size, float limit);
  // Replaces x by its sum with the taps − 1 inputs in `before`, weighted, and leaves the newest
  // taps − 1 in `after`. Taps lie `stride` apart.
  void (*convolve)(const float* weights, const float* before, float* after, int taps, int stride,
                   float* x, int size);
  void (*delta_step)(const DeltaStep& step);
  void (*store)(const HeadCache& cache, int page, int token, const float* key, const float* value);
  // `scores` has room for kMaxQueries rows of `stride` floats, which covers every page in use.
  void (*attend)(const HeadCache& cache, const Query* queries, int count, float* scores,
                 int stride);
};

extern const Kernels kPlainKernels, kAvx2Kernels, kAvxVnniKernels, kAvx512Kernels, kNeonKernels,
    kI8mmKernels;

// The index-th kernel set that this processor runs, fastest first; null past the end.
const Kernels* usable_kernels(int index);

}  // namespace taleloom
