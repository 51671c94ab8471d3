// Matrix products of 8-bit activations and 4-bit or 8-bit weights (layout: tl_matrix).
//
// Each lane owns one output. Four activations are broadcast to all lanes and multiplied with the
// lane's four weights, so nothing is ever summed across lanes.
#pragma once

#include "blocked.h"
#include "common.h"

namespace taleloom {
namespace {

constexpr int kVectorBytes = kLanes * kQuad;
constexpr int kTileBytes = kTileVectors * kVectorBytes;
constexpr int kCodesAhead = 4096, kScalesAhead = 512;  // prefetch distances, in bytes

void quantise(const tl_matrix& matrix, const float* x, int rows, Block* out) {
  int position = 0;
  for (int segment = 0; segment < matrix.segments; ++segment) {
    float sum = 0;
    for (int block = 0; block < matrix.segment_blocks; ++block, position += kBlock, out += rows) {
      float gathered[kBlock];
      if (matrix.order) {
        const int32_t* order = matrix.order + position;
        for (int i = 0; i < kBlock; ++i) gathered[i] = order[i] < 0 ? 0 : x[order[i]];
      }
      const float* values = matrix.order ? gathered : x + position;
      const float peak = block_peak(values);
      const F inverse = splat(INT8_MAX / peak);
      F halves[2] = {};  // sums of whole numbers, which are exact
      TL_UNROLL
      for (int i = 0; i < kBlock; i += kLanes) {
        const I codes = to_int(load(values + i) * inverse);
        store_bytes(out->codes + i, codes);
        halves[2 * i / kBlock] += to_float(codes);
      }
      out->scale = peak / INT8_MAX;
      if (matrix.format == TL_GROUPED) {
        out->sum = sum += out->scale * total(halves[0] + halves[1]);
      } else if (has_block_minima(matrix)) {
        out->sum = total(halves[0] + halves[1]);
      } else {
        out->half_sums[0] = int16_t(lrintf(total(halves[0])));
        out->half_sums[1] = int16_t(lrintf(total(halves[1])));
      }
    }
  }
}

// The three forms in which a tile meets its weights. `get` gives one quad of one block.
struct Nibbles {
  static constexpr int kBlockBytes = kBlockQuads / 2 * kStepBytes, kBias = 0;
  static constexpr bool kAreBytes = false;
  static TL_INLINE I get(const uint8_t* block, int quad) {
    const I both = load_lanes(block + quad / 2 * kStepBytes);
    return quad % 2 ? high_nibbles(both) : low_nibbles(both);
  }
  static TL_INLINE I finish(I sum) { return widen(sum); }
};

// One tile's nibbles, unpacked once for many rows.
struct UnpackedNibbles : Nibbles {
  static constexpr int kBlockBytes = kBlockQuads * kTileBytes;
  static TL_INLINE I get(const uint8_t* block, int quad) {
    return load_lanes(block + quad * kTileBytes);
  }
};

struct Bytes {
  static constexpr int kBlockBytes = kBlockQuads * kStepBytes, kBias = kByteBias;
  static constexpr bool kAreBytes = true;
  static TL_INLINE I get(const uint8_t* block, int quad) {
    return load_lanes(block + quad * kStepBytes);
  }
  static TL_INLINE I finish(I sum) { return sum; }
};

// One segment of one tile's columns.
template <int Vectors>
struct Strip {
  const uint8_t* codes;
  int blocks;
  F scales[Vectors];
  F minus_zeros[Vectors];
};

// Adds one strip's products to out[Rows][kPanel]. `fetch` runs before each quad.
template <class Form, int Rows, int Vectors, class Fetch>
TL_INLINE void multiply_tile(const Strip<Vectors>& strip, const Block* x, int rows, float* out,
                             Fetch&& fetch) {
  F sums[Rows][Vectors] = {};
  const uint8_t* codes = strip.codes;
  for (int block = 0; block < strip.blocks; ++block, codes += Form::kBlockBytes, x += rows) {
    I dots[Rows][Vectors] = {};
    const auto get = [&](int quad, int v) TL_INLINE_LAMBDA {
      return Form::get(codes + v * kVectorBytes, quad);
    };
    dot_quads<kBlockQuads, Form::kAreBytes>(dots, x, 0, get, fetch);
    TL_UNROLL
    for (int r = 0; r < Rows; ++r) {
      TL_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        sums[r][v] = mul_add(to_float(Form::finish(dots[r][v])), splat(x[r].scale), sums[r][v]);
      }
    }
  }
  // The zero point leaves once a segment, as zero × the sum of the activations.
  const Block* last = x - rows;
  TL_UNROLL
  for (int r = 0; r < Rows; ++r) {
    TL_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      float* cell = out + r * kPanel + v * kLanes;
      const F centred = mul_add(strip.minus_zeros[v], splat(last[r].sum), sums[r][v]);
      store(cell, mul_add(centred, strip.scales[v], load(cell)));
    }
  }
}

// Walks one panel in memory order and calls body(strip, x, out, fetch) for each strip.
// A body calls `fetch` for each quad, which keeps the prefetch a steady distance ahead.
template <class Form, int Vectors, class Body>
TL_INLINE void for_strips(const tl_matrix& matrix, int panel, const Block* x, int rows, float* out,
                          Body body) {
  constexpr int kColumns = Vectors * kLanes;
  const int blocks = matrix.segment_blocks;
  const size_t first = size_t(panel) * matrix.segments;
  Fetcher<Form::kBlockBytes * kColumns / kPanel> fetch{
      matrix.codes, first * blocks * Form::kBlockBytes + kCodesAhead};
  for (size_t segment = first; segment < first + matrix.segments; ++segment, x += blocks * rows) {
    prefetch(matrix.scales, segment * kPanel * matrix.scale_bytes + kScalesAhead, 2 * kPanel);
    prefetch(matrix.zeros, segment * kPanel + kScalesAhead, kPanel);
    for (int column = 0; column < kPanel; column += kColumns) {
      Strip<Vectors> strip;
      strip.codes = matrix.codes + segment * blocks * Form::kBlockBytes + column * kQuad;
      strip.blocks = blocks;
      TL_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const size_t at = segment * kPanel + column + v * kLanes;
        strip.scales[v] = matrix.scale_bytes == sizeof(float)
                              ? load(static_cast<const float*>(matrix.scales) + at)
                              : load_halves(static_cast<const uint16_t*>(matrix.scales) + at);
        strip.minus_zeros[v] = splat(Form::kBias) - to_float(load_bytes(matrix.zeros + at));
      }
      body(strip, x, out + column, fetch);
    }
  }
}

// Up to one tile of rows, as in writing: the weights stream straight from memory.
template <class Form>
void multiply_few(const tl_matrix& matrix, int panel, const Block* x, int rows, float* out) {
  for_tiles<kTileRows>(0, rows, [&](auto tile, int) {
    constexpr int kRows = decltype(tile)::value;
    constexpr int kVectors = kRows <= 2 ? kWideVectors : kTileVectors;
    for_strips<Form, kVectors>(
        matrix, panel, x, kRows, out,
        [](const auto& strip, const Block* inputs, float* cells, auto& fetch) {
          multiply_tile<Form, kRows>(strip, inputs, kRows, cells, fetch);
        });
  });
}

// Up to two tiles, as in checking guesses: too few for unpacking to pay.
void multiply_some_nibbles(const tl_matrix& matrix, int panel, const Block* x, int rows,
                           float* out) {
  const auto body = [rows](const auto& strip, const Block* inputs, float* cells, auto& fetch) {
    multiply_tile<Nibbles, kTileRows>(strip, inputs, rows, cells, fetch);
    for_tiles<kTileRows - 1>(kTileRows, rows, [&](auto tile, int row) {
      multiply_tile<Nibbles, decltype(tile)::value>(strip, inputs + row, rows, cells + row * kPanel,
                                                    [](int) {});
    });
  };
  for_strips<Nibbles, kTileVectors>(matrix, panel, x, rows, out, body);
}

template <class Form>
void multiply_strip(const Strip<kTileVectors>& strip, const Block* x, int rows, float* out) {
  for_tiles<kTileRows>(0, rows, [&](auto tile, int row) {
    multiply_tile<Form, decltype(tile)::value>(strip, x + row, rows, out + row * kPanel,
                                               [](int) {});
  });
}

// Many rows, as in reading: each strip serves all of them while it is in the nearest cache.
void multiply_many_nibbles(const tl_matrix& matrix, int panel, const Block* x, int rows,
                           float* out) {
  alignas(kCacheLine) uint8_t unpacked[kMaxSegmentBlocks * UnpackedNibbles::kBlockBytes];
  const auto body = [&](Strip<kTileVectors>& strip, const Block* inputs, float* cells,
                        auto& fetch) {
    uint8_t* to = unpacked;
    for (int block = 0; block < strip.blocks; ++block, strip.codes += Nibbles::kBlockBytes) {
      TL_UNROLL
      for (int quad = 0; quad < kBlockQuads; ++quad) {
        fetch(quad);
        TL_UNROLL
        for (int v = 0; v < kTileVectors; ++v, to += kVectorBytes) {
          store_lanes(to, Nibbles::get(strip.codes + v * kVectorBytes, quad));
        }
      }
    }
    strip.codes = unpacked;
    multiply_strip<UnpackedNibbles>(strip, inputs, rows, cells);
  };
  for_strips<Nibbles, kTileVectors>(matrix, panel, x, rows, out, body);
}

void multiply_many_bytes(const tl_matrix& matrix, int panel, const Block* x, int rows, float* out) {
  const auto body = [&](const Strip<kTileVectors>& strip, const Block* inputs, float* cells,
                        auto& fetch) {
    for (int i = 0; i < strip.blocks * kBlockQuads; ++i) fetch(i % kBlockQuads);
    multiply_strip<Bytes>(strip, inputs, rows, cells);
  };
  for_strips<Bytes, kTileVectors>(matrix, panel, x, rows, out, body);
}

void multiply(const tl_matrix& matrix, int panel, const Block* x, int rows, float* out) {
  for (int column = 0; column < kPanel; column += kLanes) {
    const F bias = matrix.bias ? load(matrix.bias + panel * kPanel + column) : splat(0);
    for (int row = 0; row < rows; ++row) store(out + row * kPanel + column, bias);
  }
  const bool few = rows <= kTileRows;
  if (matrix.format != TL_GROUPED) {
    multiply_for(matrix.format)(matrix, panel, x, rows, out);
  } else if (matrix.bits == 4 && !few && rows < 2 * kTileRows) {
    multiply_some_nibbles(matrix, panel, x, rows, out);
  } else if (matrix.bits == 4) {
    (few ? multiply_few<Nibbles> : multiply_many_nibbles)(matrix, panel, x, rows, out);
  } else {
    (few ? multiply_few<Bytes> : multiply_many_bytes)(matrix, panel, x, rows, out);
  }
}

}  // namespace
}  // namespace taleloom
