// Kernels that work on one row at a time.
#pragma once

#include "common.h"

namespace taleloom {
namespace {

// RMS norm. `out` may be `x`.
void normalise(const float* x, const float* weight, int size, float epsilon, float* out) {
  F squares = splat(0);
  int i = 0;
  for (; i + kLanes <= size; i += kLanes) squares = mul_add(load(x + i), load(x + i), squares);
  float sum = total(squares);
  for (; i < size; ++i) sum += x[i] * x[i];
  const float scale = 1 / sqrtf(sum / size + epsilon);
  for (i = 0; i < size; ++i) out[i] = x[i] * scale * weight[i];
}

// RoPE, pairing each dimension of the first half with its twin in the second.
void rotate(float* head, const float* rotary, int head_dim) {
  const int half = head_dim / 2;
  for (int i = 0; i < half; ++i) {
    const float a = head[i], b = head[half + i], cosine = rotary[i], sine = rotary[half + i];
    head[i] = a * cosine - b * sine;
    head[half + i] = b * cosine + a * sine;
  }
}

// x = body(x, other), a vector at a time. A null `other` is all ones.
template <class Body>
TL_INLINE void transform(float* x, const float* other, int size, Body body) {
  int i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    store(x + i, body(load(x + i), other ? load(other + i) : splat(1)));
  }
  if (i == size) return;
  float rest[2][kLanes] = {};
  for (int j = i; j < size; ++j) rest[0][j - i] = x[j], rest[1][j - i] = other ? other[j] : 1;
  store(rest[0], body(load(rest[0]), load(rest[1])));
  memcpy(x + i, rest[0], (size - i) * sizeof(float));
}

void activate(int activation, float* gate, const float* up, int size) {
  const auto times_sigmoid = [](F factor, F x) { return factor / (splat(1) + exponential(-x)); };
  if (activation == TL_SILU) {
    transform(gate, up, size, [&](F x, F y) { return times_sigmoid(x * y, x); });
  } else if (activation == TL_SIGMOID) {
    transform(gate, up, size, [&](F x, F y) { return times_sigmoid(y, x); });
  } else {  // GELU by tanh, since (1 + tanh(u)) / 2 = sigmoid(2u)
    constexpr float kLinear = 1.5957691f, kCubic = kLinear * 0.044715f;  // 2·√(2/π)
    transform(gate, up, size, [&](F x, F y) {
      return times_sigmoid(x * y, x * mul_add(x * x, splat(kCubic), splat(kLinear)));
    });
  }
}

void cap(float* x, int size, float limit) {
  transform(x, nullptr, size, [limit](F value, F) {
    return splat(limit) - splat(2 * limit) / (splat(1) + exponential(value * splat(2 / limit)));
  });
}

void multiply_halves(const uint16_t* weights, int count, int size, const float* x, float* out) {
  for_tiles<4>(0, count, [&](auto tile, int first) {
    constexpr int kRows = decltype(tile)::value;
    F sums[kRows] = {};
    for (int i = 0; i < size; i += kLanes) {
      TL_UNROLL
      for (int r = 0; r < kRows; ++r) {
        sums[r] = mul_add(load_halves(weights + (first + r) * size + i), load(x + i), sums[r]);
      }
    }
    for (int r = 0; r < kRows; ++r) out[first + r] = total(sums[r]);
  });
}

void add_low_rank(const uint16_t* weights, int rank, const float* x, int rows, float* out) {
  for (int row = 0; row < rows; ++row, x += rank, out += kPanel) {
    for (int column = 0; column < kPanel; column += kWideVectors * kLanes) {
      F sums[kWideVectors] = {};
      for (int i = 0; i < rank; ++i) {
        TL_UNROLL
        for (int v = 0; v < kWideVectors; ++v) {
          const F own = load_halves(weights + i * kPanel + column + v * kLanes);
          sums[v] = mul_add(own, splat(x[i]), sums[v]);
        }
      }
      TL_UNROLL
      for (int v = 0; v < kWideVectors; ++v) {
        store(out + column + v * kLanes, load(out + column + v * kLanes) + sums[v]);
      }
    }
  }
}

float log_sum(const float* x, int size) {
  const int whole = size - size % kLanes;
  F peaks = splat(x[0]), sums = splat(0);
  for (int i = 0; i < whole; i += kLanes) peaks = max(load(x + i), peaks);
  float peak = largest(peaks);
  for (int i = whole; i < size; ++i) peak = x[i] > peak ? x[i] : peak;
  for (int i = 0; i < whole; i += kLanes) sums += exponential(load(x + i) - splat(peak));
  float sum = total(sums);
  for (int i = whole; i < size; ++i) sum += expf(x[i] - peak);
  return peak + logf(sum);
}

}  // namespace
}  // namespace taleloom
