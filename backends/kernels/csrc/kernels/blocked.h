// Matrix products for GGUF's types, which scale every 16 or 32 weights (layout: tl_format).
//
// As in linear.h, each lane owns one output. A group of inputs adds to it
//   (scale · Σ (code − zero) · x − minimum · Σ x) · the activations' scale.
#pragma once

#include "common.h"
#include "quads.h"

namespace taleloom {
namespace {

#ifdef TL_PLAIN
constexpr int kBlockedRows = 1;
#else
constexpr int kBlockedRows = kTileRows;
#endif
constexpr int kSuperBlocks = 8;  // blocks under one float16 scale, in the K types
constexpr int kBytesAhead = 4096;
constexpr int kScaleBias = 128;  // a signed scale is stored this much higher

// The values of 4-bit codes, plus 128. They are repeated for each 16 bytes of a vector.
#define TL_FOUR_TIMES(...) {__VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__}
constexpr uint8_t kIq4Values[] =
    TL_FOUR_TIMES(1, 24, 45, 63, 79, 93, 106, 118, 129, 141, 153, 166, 181, 197, 217, 241);
constexpr uint8_t kFp4Values[] =
    TL_FOUR_TIMES(128, 129, 130, 131, 132, 134, 136, 140, 128, 127, 126, 125, 124, 122, 120, 116);

// What the arithmetic needs to know of a type. A `Zero` below 0 means that it has minima instead.
template <int Bits, int Group, int Zero>
struct Codes {
  static constexpr int kBits = Bits, kGroups = kBlock / Group, kQuads = Group / kQuad;
  static constexpr bool kMinima = Zero < 0;
  static constexpr int kZero = (kMinima ? 0 : Zero) - (Bits == 8 ? kByteBias : 0);
};

// One tile's columns of up to kSuperBlocks blocks, as they lie in memory.
template <class Arithmetic, bool Super, const uint8_t* Table = nullptr>
struct Packed {
  using Kind = Arithmetic;
  static constexpr int kStoredBits = Table != nullptr ? 4 : Kind::kBits;
  static constexpr int kRowBytes = kPanel * (Super ? 1 : 2);  // of scales, or of minima
  static constexpr int kHeadBytes = Super ? kPanel * 2 * (1 + Kind::kMinima) : 0;
  static constexpr int kScaleBytes = kRowBytes * Kind::kGroups * (1 + Kind::kMinima);
  static constexpr int kBlockBytes = kScaleBytes + kStoredBits * kStepBytes;

  const uint8_t* head;
  int column;

  TL_INLINE const uint8_t* start(int block) const {
    return head + kHeadBytes + block * kBlockBytes;
  }

  TL_INLINE I codes(int block, int quad, int v) const {
    const uint8_t* steps = start(block) + kScaleBytes + (column + v * kLanes) * kQuad;
    if constexpr (kStoredBits == 8) return load_lanes(steps + quad * kStepBytes);
    const I both = load_lanes(steps + quad / 2 * kStepBytes);
    const I low = quad % 2 ? high_nibbles(both) : low_nibbles(both);
    if constexpr (Table != nullptr) return look_up(load_lanes(Table), low);
    if constexpr (kStoredBits == 5 || kStoredBits == 6) {
      constexpr int kHigh = kStoredBits - 4;
      constexpr uint32_t kMask = ((1 << kHigh) - 1) * 0x10101010u;
      const int bit = quad * kHigh;
      const I plane = load_lanes(steps + (kBlockQuads / 2 + bit / 8) * kStepBytes);
      return low | (shift_left(plane, 4 - bit % 8) & splat_lane(&kMask));
    }
    return low;
  }

  // `part` is 0 for the scale, and 1 for what is added for each unit of the activations.
  TL_INLINE F factor(int block, int group, int part, int v) const {
    const int at = column + v * kLanes;
    const uint8_t* row = start(block) + (part * Kind::kGroups + group) * kRowBytes;
    if constexpr (!Super) return load_halves(reinterpret_cast<const uint16_t*>(row) + at);
    const F unit = load_halves(reinterpret_cast<const uint16_t*>(head) + part * kPanel + at);
    const F count = to_float(load_bytes(row + at));
    return unit * (Kind::kMinima ? count : count - splat(kScaleBias));
  }
};

// The same, unpacked once for many rows.
template <class Arithmetic>
struct Unpacked {
  using Kind = Arithmetic;

  I weights[kSuperBlocks][kBlockQuads][kTileVectors];
  F factors[kSuperBlocks][Kind::kGroups][2][kTileVectors];

  TL_INLINE I codes(int block, int quad, int v) const {
    return load_lanes(reinterpret_cast<const uint8_t*>(&weights[block][quad][v]));
  }
  TL_INLINE F factor(int block, int group, int part, int v) const {
    return factors[block][group][part][v];
  }

  template <class Source, class Fetch>
  TL_INLINE void fill(const Source& source, int block, Fetch& fetch) {
    TL_UNROLL_TUNED
    for (int quad = 0; quad < kBlockQuads; ++quad) {
      fetch(quad);
      TL_UNROLL_TUNED
      for (int v = 0; v < kTileVectors; ++v) weights[block][quad][v] = source.codes(block, quad, v);
    }
    TL_UNROLL_TUNED
    for (int v = 0; v < kTileVectors; ++v) {
      TL_UNROLL_TUNED
      for (int i = 0; i < Kind::kGroups * (1 + Kind::kMinima); ++i) {
        const int group = i % Kind::kGroups, part = i / Kind::kGroups;
        factors[block][group][part][v] = source.factor(block, group, part, v);
      }
    }
  }
};

// `times` × the sum of one group's activation codes, in every lane.
template <class Kind>
TL_INLINE I code_sum(const Block& x, int group, int times) {
  const int16_t picks[] = {int16_t(group == 0 ? times : 0),
                           int16_t(group == Kind::kGroups - 1 ? times : 0)};
  return dot_pairs(I{}, splat_lane(x.half_sums), splat_lane(picks));
}

// The sum of one group's activation codes, as a float in every lane.
template <class Kind>
TL_INLINE F float_sum(const Block& x, int group) {
  return Kind::kGroups == 1 ? splat(x.sum) : to_float(code_sum<Kind>(x, group, 1));
}

// Adds one group's products to out[Rows][kPanel].
template <int Rows, int Vectors, class Source, class Fetch>
TL_INLINE void multiply_group(const Source& source, int block, int group, const Block* x,
                              float* out, Fetch& fetch) {
  using Kind = typename Source::Kind;
  // Where sums are kept in 16 bits, so many steps fit before they must be widened.
  constexpr bool kNarrow = kNarrowSums && Kind::kBits < 8;
  constexpr int kSteps = kNarrow ? lesser(Kind::kQuads, 8 >> (Kind::kBits - 4)) : Kind::kQuads;
  I dots[Rows][Vectors];
  TL_UNROLL_TUNED
  for (int r = 0; r < Rows; ++r) {
    const I start = Kind::kZero ? code_sum<Kind>(x[r], group, -Kind::kZero) : I{};
    TL_UNROLL_TUNED
    for (int v = 0; v < Vectors; ++v) dots[r][v] = start;
  }
  TL_UNROLL_TUNED
  for (int first = group * Kind::kQuads; first < (group + 1) * Kind::kQuads; first += kSteps) {
    const auto get = [&](int quad, int v) TL_INLINE_LAMBDA { return source.codes(block, quad, v); };
    if constexpr (kNarrow && kSteps == 2) {
      dot_two_quads(dots, x, first, get, fetch);
      continue;
    }
    I partials[Rows][Vectors] = {};
    dot_quads<kSteps, Kind::kBits == 8>(kNarrow ? partials : dots, x, first, get, fetch);
    TL_UNROLL_TUNED
    for (int i = 0; i < Rows * Vectors * kNarrow; ++i) {
      dots[i / Vectors][i % Vectors] =
          add(dots[i / Vectors][i % Vectors], widen(partials[i / Vectors][i % Vectors]));
    }
  }
  F scales[Vectors], offsets[Vectors];
  TL_UNROLL_TUNED
  for (int v = 0; v < Vectors; ++v) {
    scales[v] = source.factor(block, group, 0, v);
    offsets[v] = Kind::kMinima ? source.factor(block, group, 1, v) : F{};
  }
  TL_UNROLL_TUNED
  for (int r = 0; r < Rows; ++r) {
    const F scale = splat(x[r].scale);
    const F count = Kind::kMinima ? float_sum<Kind>(x[r], group) : F{};
    TL_UNROLL_TUNED
    for (int v = 0; v < Vectors; ++v) {
      float* cell = out + r * kPanel + v * kLanes;
      F product = to_float(dots[r][v]) * scales[v];
      if constexpr (Kind::kMinima) product = mul_add(offsets[v], count, product);
      store(cell, mul_add(product, scale, load(cell)));
    }
  }
}

template <int Rows, int Vectors, class Source, class Fetch>
TL_INLINE void multiply_block(const Source& source, int block, const Block* x, float* out,
                              Fetch&& fetch) {
  TL_UNROLL_TUNED
  for (int group = 0; group < Source::Kind::kGroups; ++group) {
    multiply_group<Rows, Vectors>(source, block, group, x, out, fetch);
  }
}

template <class Kind>
void multiply_unpacked(const Unpacked<Kind>& source, int blocks, const Block* x, int rows,
                       float* out) {
  for_tiles<kBlockedRows>(0, rows, [&](auto tile, int row) {
    for (int block = 0; block < blocks; ++block) {
      multiply_block<decltype(tile)::value, kTileVectors>(source, block, x + block * rows + row,
                                                          out + row * kPanel, [](int) {});
    }
  });
}

// Walks one panel in memory order, and calls body(head, blocks, x, fetch) for each run of blocks.
template <class Form, int Vectors, class Body>
TL_INLINE void for_runs(const tl_matrix& matrix, int panel, const Block* x, int rows, Body body) {
  const int count = blocks(matrix);
  size_t at = size_t(panel) * (count * Form::kBlockBytes + count / kSuperBlocks * Form::kHeadBytes);
  for (int first = 0; first < count; first += kSuperBlocks) {
    const int blocks = lesser(kSuperBlocks, count - first);
    prefetch(matrix.codes, at + kBytesAhead, Form::kHeadBytes);
    Fetcher<Form::kBlockBytes * Vectors * kLanes / kPanel> fetch{
        matrix.codes, at + kBytesAhead + Form::kHeadBytes};
    body(matrix.codes + at, blocks, x + first * rows, fetch);
    at += Form::kHeadBytes + blocks * Form::kBlockBytes;
  }
}

// A second tile finds the run in the nearest cache.
template <class Form, int Rows, class Fetch>
void multiply_run(const uint8_t* head, int blocks, const Block* x, int rows, float* out,
                  Fetch ahead) {
  // With AVX-512, narrow passes spread the prefetches, so that memory keeps up.
  constexpr int kVectors = Rows > 1 ? kTileVectors : kLanes == 16 ? 2 : kWideVectors;
  Fetcher<Form::kBlockBytes * kVectors * kLanes / kPanel> fetch{ahead.start, ahead.offset};
  for (int block = 0; block < blocks; ++block, x += rows) {
    TL_KEEP_LOOP
    for (int column = 0; column < kPanel; column += kVectors * kLanes) {
      multiply_block<Rows, kVectors>(Form{head, column}, block, x, out + column, fetch);
    }
  }
}

template <class Form>
void multiply_packed(const tl_matrix& matrix, int panel, const Block* x, int rows, float* out) {
  if (rows <= 2 * kBlockedRows) {  // as in writing: the weights stream straight from memory
    const auto body = [&](const uint8_t* head, int blocks, const Block* inputs, auto fetch) {
      for_tiles<kBlockedRows>(0, rows, [&](auto tile, int row) {
        multiply_run<Form, decltype(tile)::value>(head, blocks, inputs + row, rows,
                                                  out + row * kPanel, fetch);
      });
    };
    return for_runs<Form, kTileVectors>(matrix, panel, x, rows, body);
  }
  Unpacked<typename Form::Kind> unpacked;
  const auto body = [&](const uint8_t* head, int blocks, const Block* inputs, auto fetch) {
    TL_KEEP_LOOP
    for (int column = 0; column < kPanel; column += kTileVectors * kLanes) {
      for (int block = 0; block < blocks; ++block) unpacked.fill(Form{head, column}, block, fetch);
      multiply_unpacked(unpacked, blocks, inputs, rows, out + column);
    }
  };
  for_runs<Form, kTileVectors>(matrix, panel, x, rows, body);
}

using Multiply = void (*)(const tl_matrix&, int, const Block*, int, float*);

Multiply multiply_for(int format) {
  constexpr int kMinima = -1;
  using Bytes = Codes<8, 32, 128>;
  switch (format) {
    case TL_Q4_0:
      return multiply_packed<Packed<Codes<4, 32, 8>, false>>;
    case TL_Q4_1:
      return multiply_packed<Packed<Codes<4, 32, kMinima>, false>>;
    case TL_Q5_0:
      return multiply_packed<Packed<Codes<5, 32, 16>, false>>;
    case TL_Q5_1:
      return multiply_packed<Packed<Codes<5, 32, kMinima>, false>>;
    case TL_Q2_K:
      return multiply_packed<Packed<Codes<4, 16, kMinima>, true>>;
    case TL_Q3_K:
      return multiply_packed<Packed<Codes<4, 16, 4>, true>>;
    case TL_Q4_K:
      return multiply_packed<Packed<Codes<4, 32, kMinima>, true>>;
    case TL_Q5_K:
      return multiply_packed<Packed<Codes<5, 32, kMinima>, true>>;
    case TL_Q6_K:
      return multiply_packed<Packed<Codes<6, 16, 32>, true>>;
    case TL_IQ4_NL:
      return multiply_packed<Packed<Bytes, false, kIq4Values>>;
    case TL_IQ4_XS:
      return multiply_packed<Packed<Bytes, true, kIq4Values>>;
    case TL_MXFP4:
      return multiply_packed<Packed<Bytes, false, kFp4Values>>;
    default:
      return multiply_packed<Packed<Bytes, false>>;
  }
}

}  // namespace
}  // namespace taleloom
