// Property tests of the kernels over random odd shapes. test_kernels.py builds this natively under
// the sanitizers, for Arm under qemu, and with the wider x86 sets emulated.
//
// Each kernel set must agree with the plain set, and with a naive computation in double precision;
// and a row must get the same bits alone as among others. Buffers have their exact sizes, so that
// AddressSanitizer sees any overrun.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <numeric>
#include <random>
#include <vector>

#include "decoder.h"
#include "full_attention.h"

using namespace taleloom;
using Floats = std::vector<float>;

static std::mt19937 chance;
static const Kernels* tested;
static int seed;

static int between(int low, int high) { return low + chance() % (high - low + 1); }

static Floats noise(size_t count, float spread = 1) {
  std::normal_distribution<float> normal(0, spread);
  Floats values(count);
  for (float& value : values) value = normal(chance);
  return values;
}

// Tolerance is a share of the largest expected value.
static void expect(const char* what, const Floats& got, const Floats& wanted, double tolerance) {
  double peak = 0;
  for (float value : wanted) peak = std::max<double>(peak, std::fabs(value));
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (std::fabs(got.at(i) - wanted[i]) <= tolerance * peak) continue;
    printf("%s, seed %d: %s: [%zu] is %g, not %g\n", tested->name, seed, what, i, got[i],
           wanted[i]);
    exit(1);
  }
}

struct Blocked {
  int format, bits, factors, units;
};
constexpr Blocked kBlocked[] = {
    {TL_Q4_0, 4, 1, 0},  {TL_Q4_1, 4, 2, 0}, {TL_Q5_0, 5, 1, 0},   {TL_Q5_1, 5, 2, 0},
    {TL_Q8_0, 8, 1, 0},  {TL_Q2_K, 4, 4, 2}, {TL_Q3_K, 4, 2, 1},   {TL_Q4_K, 4, 2, 2},
    {TL_Q5_K, 5, 2, 2},  {TL_Q6_K, 6, 2, 1}, {TL_IQ4_NL, 4, 1, 0}, {TL_IQ4_XS, 4, 1, 1},
    {TL_MXFP4, 4, 1, 0},
};

struct Matrix {
  std::vector<uint8_t> codes, zeros;
  std::vector<uint16_t> halves;
  std::vector<int32_t> order;
  Floats scales, bias;
  tl_matrix view;

  Matrix(int inputs, int outputs) {
    const int bits = 4 * between(1, 2), blocks = between(1, kMaxSegmentBlocks);
    const int segments = ceil_div(inputs, blocks * kBlock), padded = segments * blocks * kBlock;
    const int columns = ceil_div(outputs, kPanel) * kPanel;
    const bool extreme = between(0, 5) == 0, half = between(0, 1);
    codes.resize(size_t(columns) * padded * bits / 8);
    for (uint8_t& code : codes) code = extreme ? 255 * (between(0, 30) > 0) : chance();
    for (int i = 0; i < columns * segments; ++i) {
      const int exponent = between(1, 3) + (bits == 4 ? 5 : 1), fraction = between(0, 1023);
      const bool negative = between(0, 1);
      zeros.push_back(between(0, (1 << bits) - 1));
      halves.push_back(negative << 15 | exponent << 10 | fraction);
      scales.push_back(std::ldexp(1024 + fraction, exponent - 25) * (negative ? -1 : 1));
    }
    if (padded != inputs || between(0, 1)) {
      order.assign(padded, -1);
      std::iota(order.begin(), order.begin() + inputs, 0);
      std::shuffle(order.begin(), order.end(), chance);
    }
    if (between(0, 1)) bias = noise(columns, 0.1f);
    zeros.shrink_to_fit();
    halves.shrink_to_fit();
    scales.shrink_to_fit();
    view = {codes.data(),
            half ? static_cast<const void*>(halves.data()) : scales.data(),
            zeros.data(),
            order.empty() ? nullptr : order.data(),
            bias.empty() ? nullptr : bias.data(),
            inputs,
            outputs,
            segments,
            blocks,
            bits,
            half ? 2 : 4};
  }

  // One of GGUF's types, of random bytes. test_blocked.py checks what the bytes mean.
  Matrix(int inputs, int outputs, const Blocked& type) {
    const auto append = [&](int count, bool are_halves) {
      for (int i = 0; i < count; ++i) {
        codes.push_back(chance());
        if (are_halves) codes.push_back(chance() & 0x87 | 0x10);  // finite, and alike in size
      }
    };
    for (int panel = 0; panel < ceil_div(outputs, kPanel); ++panel) {
      for (int block = 0; block < inputs / kBlock; ++block) {
        if (block % 8 == 0) append(type.units * kPanel, true);
        append(type.factors * kPanel, type.units == 0);
        append(type.bits * kPanel * 4, false);
      }
    }
    codes.shrink_to_fit();
    view = {codes.data(), {}, {}, {}, {}, inputs, outputs, inputs / kBlock, 1, 0, 0, type.format};
  }

  int padded() const { return view.segments * view.segment_blocks * kBlock; }

  // Straight from the layout that engine.h describes.
  double weight(int position, int output) const {
    const size_t panel = output / kPanel, lane = output % kPanel, per_step = 32 / view.bits;
    const size_t step = panel * padded() / per_step + position / per_step;
    const int byte = codes[(step * kPanel + lane) * 4 + position % 4];
    const int code = view.bits == 8 ? byte : position % 8 < 4 ? byte & 15 : byte >> 4;
    const size_t at =
        (panel * view.segments + position / kBlock / view.segment_blocks) * kPanel + lane;
    return double(scales[at]) * (code - zeros[at]);
  }

  Floats times(const Kernels& kernels, const float* x, int rows) const {
    std::vector<Block> blocks(size_t(padded() / kBlock) * rows);
    for (int r = 0; r < rows; ++r) kernels.quantise(view, x + r * view.inputs, rows, &blocks[r]);
    Floats out(size_t(rows) * view.outputs), tile(rows * kPanel);
    for (int n = 0; n < view.outputs; ++n) {
      if (n % kPanel == 0) kernels.multiply(view, n / kPanel, blocks.data(), rows, tile.data());
      for (int r = 0; r < rows; ++r) out[r * view.outputs + n] = tile[r * kPanel + n % kPanel];
    }
    return out;
  }
};

static void check_linear() {
  const int inputs = between(0, 1) ? between(1, 400) : 128 * between(1, 3);
  const int outputs = between(1, 150), rows = between(1, 15);
  const Matrix matrix(inputs, outputs);
  // Values that round exactly (each block holds a ±127) leave only the kernel's own arithmetic.
  Floats x(size_t(rows) * inputs), naive;
  const bool extreme = between(0, 3) == 0;
  for (int r = 0; r < rows; ++r) {
    std::vector<double> sums(outputs);
    for (int position = 0, block = -1; position < matrix.padded(); ++position) {
      const int input = matrix.order.empty() ? position : matrix.order[position];
      if (input < 0) continue;
      const int code = extreme || block != position / kBlock ? 127 : between(-127, 127);
      block = position / kBlock;
      const float value = x[r * inputs + input] =
          std::ldexp(r % 2 ? -code : code, -(block + r) % 4);
      for (int n = 0; n < outputs; ++n) sums[n] += value * matrix.weight(position, n);
    }
    for (int n = 0; n < outputs; ++n)
      naive.push_back(sums[n] + (matrix.view.bias ? matrix.bias[n] : 0));
  }
  expect("product against naive", matrix.times(*tested, x.data(), rows), naive, 1e-4);

  x = noise(x.size());
  if (between(0, 3) == 0) std::fill_n(x.begin(), inputs, 0.0f);
  const Floats together = matrix.times(*tested, x.data(), rows);
  expect("product against plain", together, matrix.times(kPlainKernels, x.data(), rows), 1e-4);
  const int row = between(0, rows - 1);
  expect("product of a row alone", matrix.times(*tested, &x[row * inputs], 1),
         Floats(together.begin() + row * outputs, together.begin() + (row + 1) * outputs), 0);
}

static void check_blocked() {
  const Blocked& type = kBlocked[seed % std::size(kBlocked)];
  const int inputs = type.units ? 256 * between(1, 2) : kBlock * between(1, 19);
  const int outputs = between(1, 100), rows = between(0, 1) ? between(1, 4) : between(5, 11);
  const Matrix matrix(inputs, outputs, type);
  const Floats x = noise(size_t(rows) * inputs), together = matrix.times(*tested, x.data(), rows);
  expect("blocks against plain", together, matrix.times(kPlainKernels, x.data(), rows), 1e-4);
  const int row = between(0, rows - 1);
  expect("blocks of a row alone", matrix.times(*tested, &x[row * inputs], 1),
         Floats(together.begin() + row * outputs, together.begin() + (row + 1) * outputs), 0);
}

static void check_multiplier() {
  const int inputs = between(1, 200), outputs = between(1, 150), rows = between(1, 300);
  const Matrix matrix(inputs, outputs);
  const Floats x = noise(size_t(rows) * inputs);
  Floats y(size_t(rows) * outputs);
  Products(*tested, between(1, 5), blocks(matrix.view), rows, 0)
      .project({x.data(), rows}, {{matrix.view, y.data()}});
  expect("product on threads", y, matrix.times(*tested, x.data(), rows), 0);
}

static void check_rowwise() {
  const int size = 2 * between(1, 150);
  const Floats x = noise(size, 3), weight = noise(size);
  Floats got(size), naive(size);
  const double mean = std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / size;
  for (int i = 0; i < size; ++i) naive[i] = x[i] * weight[i] / std::sqrt(mean + 0.01);
  tested->normalise(x.data(), weight.data(), size, 0.01f, got.data());
  expect("norm", got, naive, 1e-5);

  for (int i = 0, half = size / 2; i < half; ++i) {
    naive[i] = x[i] * weight[i] - x[half + i] * weight[half + i];
    naive[half + i] = x[half + i] * weight[i] + x[i] * weight[half + i];
  }
  tested->rotate((got = x).data(), weight.data(), size);
  expect("rotation", got, naive, 1e-5);

  Floats gate = noise(size, between(0, 1) ? 2 : 80);
  gate[0] = 1;  // so that not every result is all but zero
  for (const int kind : {TL_SILU, TL_GELU, TL_SIGMOID}) {
    for (int i = 0; i < size; ++i) {
      const double g = gate[i], sigmoid = 1 / (1 + std::exp(-g));
      const double gelu = g / 2 * (1 + std::tanh(0.7978845608 * (g + 0.044715 * g * g * g)));
      naive[i] = (kind == TL_SILU ? g * sigmoid : kind == TL_GELU ? gelu : sigmoid) * weight[i];
    }
    tested->activate(kind, (got = gate).data(), weight.data(), size);
    expect("activation", got, naive, 1e-5);
  }
  for (int i = 0; i < size; ++i) naive[i] = 5 * std::tanh(gate[i] / 5.0);
  tested->cap((got = gate).data(), size, 5);
  expect("cap", got, naive, 1e-5);
  double all = 0;
  for (float value : x) all += std::exp(double(value));
  expect("log sum", {tested->log_sum(x.data(), size) + 20}, {float(std::log(all) + 20)}, 1e-5);
}

// Float16 numbers from ±0.06 to ±1.
static std::vector<uint16_t> halves(size_t count) {
  std::vector<uint16_t> all(count);
  for (uint16_t& half : all) half = between(0, 1) << 15 | between(11, 14) << 10 | between(0, 1023);
  return all;
}

static double value_of(int half) {
  return std::ldexp(1024 + (half & 1023), (half >> 10 & 31) - 25) * (half >> 15 ? -1 : 1);
}

static void check_adapter() {
  const int inputs = between(1, 200), outputs = between(1, 150), rows = between(1, 140);
  const int rank = between(1, 9), size = whole_blocks(inputs);
  Matrix matrix(inputs, outputs);
  const auto down = halves(rank * size), up = halves(panels(matrix.view) * rank * kPanel);
  const Floats x = noise(size_t(rows) * inputs);
  Floats naive = matrix.times(*tested, x.data(), rows), y(naive.size()), alone(outputs);
  for (int r = 0; r < rows; ++r) {
    for (int k = 0; k < rank; ++k) {
      double low = 0;
      for (int i = 0; i < inputs; ++i) low += value_of(down[k * size + i]) * x[r * inputs + i];
      for (int n = 0; n < outputs; ++n) {
        naive[r * outputs + n] += low / 2 * value_of(up[(n / kPanel * rank + k) * kPanel + n % kPanel]);
      }
    }
  }
  matrix.view.adapter = {down.data(), up.data(), rank, 0.5f};
  Products products(*tested, between(1, 3), blocks(matrix.view), rows, 0, rank);
  products.project({x.data(), rows}, {{matrix.view, y.data()}});
  expect("adapter", y, naive, 1e-4);
  products.project({&x[(rows - 1) * inputs], 1}, {{matrix.view, alone.data()}});
  expect("adapter of a row alone", alone, Floats(y.end() - outputs, y.end()), 0);
}

static void check_router() {
  const int count = between(1, 11), size = kBlock * between(1, 4);
  const std::vector<uint16_t> weights = halves(count * size);
  const Floats x = noise(size);
  Floats got(count), naive(count);
  for (int i = 0; i < count * size; ++i) {
    naive[i / size] += value_of(weights[i]) * x[i % size];
  }
  tested->multiply_halves(weights.data(), count, size, x.data(), got.data());
  expect("router", got, naive, 1e-4);
}

static void check_delta_step() {
  const int depth = between(1, 70), size = between(1, 70);
  const Floats before = noise(depth * whole_blocks(size)), query = noise(depth), key = noise(depth);
  Floats value = noise(size), naive(size), after(before.size());
  for (int j = 0; j < size; ++j) {
    const auto cell = [&](int i) {
      return 0.9 * before[(j / kBlock * depth + i) * kBlock + j % kBlock];
    };
    double known = 0;
    for (int i = 0; i < depth; ++i) known += cell(i) * key[i];
    for (int i = 0; i < depth; ++i)
      naive[j] += (cell(i) + key[i] * 0.3 * (value[j] - known)) * query[i];
  }
  tested->delta_step({before.data(), after.data(), query.data(), key.data(), value.data(), depth,
                      size, 0.9f, 0.3f});
  expect("delta net", value, naive, 1e-3);
}

// Two sequences that share their first pages, with queries from both in any order.
static void check_attention() {
  const int dim = between(0, 1) ? 2 * between(1, kMaxHeadDim / 2) : 64, format = between(0, 3);
  const int pages = between(1, 4), shared = between(0, pages), count = between(1, kMaxQueries);
  std::vector<int32_t> tables[2] = {std::vector<int32_t>(pages), std::vector<int32_t>(pages)};
  for (int i = 0; i < pages; ++i) {
    tables[0][i] = 2 * (pages - 1 - i);
    tables[1][i] = tables[0][i] + (i >= shared);
  }
  const int tokens = 2 * pages * kBlock, stride = pages * kBlock;
  Floats keys = noise(tokens * dim), values = noise(tokens * dim), naive(count * dim);
  for (float& value : values) value += 1;
  std::fill_n(values.begin() + between(0, tokens - 1) * dim, dim, 0.0f);
  const Floats asked = noise(count * dim);
  const float cap = between(0, 1) * 2;
  std::vector<Query> queries;
  for (int q = 0; q < count; ++q) {
    const int end = between(1, stride), first = between(0, 1) ? between(0, end - 1) : 0;
    queries.push_back({nullptr, tables[between(0, 1)].data(), first, end});
    std::vector<double> sum(dim);
    double weights = 0;
    for (int slot = first; slot < end; ++slot) {
      const int at = (queries[q].pages[slot / kBlock] * kBlock + slot % kBlock) * dim;
      const double dot = std::inner_product(&keys[at], &keys[at] + dim, &asked[q * dim], 0.0);
      const double score = dot / std::sqrt(dim);
      const double weight = std::exp(cap ? cap * std::tanh(score / cap) : score);
      weights += weight;
      for (int i = 0; i < dim; ++i) sum[i] += weight * values[at + i];
    }
    for (int i = 0; i < dim; ++i) naive[q * dim + i] = sum[i] / weights;
  }
  const auto attend = [&](const Kernels& kernels, int at_once) {
    const size_t record = record_bytes(dim, format);
    std::vector<uint8_t> memory(2 * pages * 2 * record);
    const HeadCache cache{memory.data(), memory.data() + record,    2 * record, dim,
                          format,        1 / std::sqrt(float(dim)), cap};
    for (int t = 0; t < tokens; ++t) {
      kernels.store(cache, t / kBlock, t % kBlock, &keys[t * dim], &values[t * dim]);
    }
    Floats results = asked, scores(at_once * stride, NAN);
    for (int q = 0; q < count; ++q) queries[q].values = &results[q * dim];
    for (int q = 0; q < count; q += at_once) {
      kernels.attend(cache, &queries[q], at_once, scores.data(), stride);
    }
    return results;
  };
  const Floats together = attend(*tested, count);
  const double tolerances[] = {0.02, 0.04, 2e-3, 2e-5};
  expect("attention against naive", together, naive, tolerances[format]);
  expect("attention against plain", together, attend(kPlainKernels, count), 1e-4);
  expect("attention of a query alone", attend(*tested, 1), together, 0);
}

static void check_full_attention() {
  const int rows = between(1, 70), heads = between(1, 3), dim = between(1, 80), width = heads * dim;
  const Floats queries = noise(rows * width), keys = noise(rows * width);
  const Floats values = noise(rows * width);
  const float scale = 1 / std::sqrt(float(dim));
  Floats naive(rows * width), results(rows * width);
  for (int at = 0; at < rows * width; at += dim) {
    std::vector<double> sum(dim);
    double weights = 0;
    for (int other = at % width; other < rows * width; other += width) {
      const double dot = std::inner_product(&keys[other], &keys[other] + dim, &queries[at], 0.0);
      const double weight = std::exp(scale * dot);
      weights += weight;
      for (int i = 0; i < dim; ++i) sum[i] += weight * values[other + i];
    }
    for (int i = 0; i < dim; ++i) naive[at + i] = sum[i] / weights;
  }
  Products products(*tested, between(1, 5), 1, 1, 0);
  attend_fully(products, {queries.data(), keys.data(), values.data(), results.data(), rows, heads,
                          dim, scale});
  expect("full attention", results, naive, 2e-3);
}

// Random layers of every kind.
struct Network {
  const int width = between(8, 100), dim = 2 * between(1, 24), kv_heads = between(1, 3);
  const int heads = kv_heads * between(1, 5), depth = between(1, 4), format = between(0, 3);
  const int layer_width = between(0, 1) * between(1, 20);
  std::deque<Matrix> matrices;
  std::deque<Floats> vectors;
  std::deque<std::vector<tl_mlp>> experts;
  std::deque<std::vector<uint16_t>> routers;
  std::vector<tl_layer> layers;
  tl_model model{};

  tl_matrix matrix(int in, int out) { return matrices.emplace_back(in, out).view; }
  const float* vector(int size) { return vectors.emplace_back(noise(size)).data(); }
  const float* maybe(int size) { return between(0, 1) ? vector(size) : nullptr; }
  tl_mlp mlp(int inner) {
    return {matrix(width, inner), matrix(width, inner), matrix(inner, width)};
  }

  tl_attention attention(bool stores) {
    tl_attention a{};
    a.heads = heads, a.kv_heads = kv_heads, a.head_dim = dim, a.gated = between(0, 1);
    a.query = matrix(width, heads * dim * (1 + a.gated));
    a.output = matrix(heads * dim, width);
    if (stores) a.key = matrix(width, kv_heads * dim);
    if (stores && between(0, 1)) a.value = matrix(width, kv_heads * dim);
    a.query_norm = maybe(dim), a.key_norm = maybe(dim), a.value_norm = maybe(dim);
    a.key_centre = maybe(kv_heads * dim);
    a.window = between(0, 1) * between(1, 50), a.rotary_dim = 2 * between(0, dim / 2);
    a.score_scale = 0.2f, a.score_cap = between(0, 1) * 5;
    return a;
  }

  tl_delta_net delta_net() {
    tl_delta_net d{};
    d.key_heads = kv_heads, d.value_heads = heads, d.key_dim = dim, d.value_dim = between(1, 40);
    d.taps = between(1, 4), d.tiled = between(0, 1), d.state_start = model.state_floats;
    d.input = matrix(width, 2 * kv_heads * dim + heads * d.value_dim);
    d.gate = matrix(width, heads * d.value_dim), d.output = matrix(heads * d.value_dim, width);
    d.alpha = matrix(width, heads), d.beta = matrix(width, heads);
    d.convolution = vector(d.taps * d.input.outputs), d.norm = vector(d.value_dim);
    d.decay = vectors.emplace_back(heads, -0.1f).data(), d.alpha_bias = vector(heads);
    model.state_floats += state_floats(d);
    return d;
  }

  tl_experts mixture() {
    const int count = between(1, 5), inner = between(8, 80), shared = between(0, 1);
    std::vector<tl_mlp>& each = experts.emplace_back();
    for (int i = 0; i < count; ++i) each.push_back(mlp(inner));
    const uint16_t* router =
        routers.emplace_back(halves((count + shared) * whole_blocks(width))).data();
    return {each.data(),  router, vector(width),     vector(width), maybe(width), maybe(width),
            maybe(count), count,  between(1, count), between(0, 1), shared};
  }

  Network() {
    const int storing = between(1, depth);
    for (int i = 0; i < depth; ++i) {
      tl_layer& l = layers.emplace_back();
      if (i > 0 && i < storing && between(0, 1)) {
        l.delta = delta_net();
      } else {
        l.attention = attention(i < storing);
      }
      if (between(0, 1)) l.experts = mixture();
      if (!l.experts.count || between(0, 1)) l.mlp = mlp(between(8, 150));
      if (layer_width) {
        l.embedding_gate = matrix(width, layer_width),
        l.embedding_output = matrix(layer_width, width);
      }
      l.attention_norm = vector(width), l.mlp_norm = vector(width), l.scale = maybe(1);
      l.after_attention_norm = maybe(width), l.after_mlp_norm = maybe(width);
    }
    model.layers = layers.data(), model.layer_count = depth, model.kv_format = format;
    model.final_norm = vector(width), model.head = matrix(width, between(2, 100));
    if (layer_width) model.layer_projection = matrix(width, depth * layer_width);
    model.layer_projection_norm = vector(layer_width);
    model.rotary_width = dim, model.activation = between(0, 1);
    model.norm_epsilon = 1e-5f, model.logit_cap = between(0, 1) * 30;
  }
};

// A whole pass gives the same bits however it is chunked, on any number of threads.
static void check_forward() {
  Network net;
  const int tokens = between(1, between(0, 3) ? 70 : 2 * kSpanRows), width = net.width;
  const int vocabulary = net.model.head.outputs, by_layer = net.model.layer_projection.outputs;
  const Floats embeddings = noise(tokens * width), layer_embeddings = noise(tokens * by_layer);
  const Floats rotary = noise(tokens * net.dim, 0.7f);
  const auto forward = [&](int chunk, int threads) {
    const int pages = ceil_div(tokens, kBlock),
              size = page_bytes(1, net.kv_heads, net.dim, net.format);
    std::vector<uint8_t> memory(size_t(pages) * size * net.depth);
    for (int i = 0; i < net.depth; ++i) {
      tl_attention& attention = net.layers[i].attention;
      attention.cache = memory.data() + (attention.key.outputs ? i * size : 0);
      attention.page_bytes = size * net.depth;
    }
    Floats state_memory(2 * net.model.state_floats);
    net.model.states = state_memory.data(), net.model.max_rows = chunk,
    net.model.context_limit = tokens;
    Decoder decoder(net.model, *tested, threads);
    std::vector<int32_t> slots(tokens), starts(tokens), table(pages), states(2 * tokens);
    std::iota(slots.begin(), slots.end(), 0);
    std::iota(table.rbegin(), table.rend(), 0);
    for (int i = 1; i < 2 * tokens; ++i) states[i] = i % 2 ? between(0, 1) : states[i - 1];
    Floats hidden = embeddings, own = layer_embeddings, logits(ceil_div(tokens, 3) * vocabulary);
    for (int first = 0; first < tokens; first += chunk) {
      const int rows = std::min(chunk, tokens - first);
      std::vector<int32_t> wanted;
      for (int row = 0; row < rows; ++row) {
        if ((first + row) % 3 == 0) wanted.push_back(row);
      }
      decoder.forward({&hidden[first * width], nullptr, own.data() + first * by_layer,
                       &rotary[first * net.dim], nullptr, &slots[first], table.data(),
                       starts.data(), &states[2 * first], wanted.data(),
                       logits.data() + ceil_div(first, 3) * vocabulary, nullptr, rows,
                       int(wanted.size())});
    }
    return logits;
  };
  expect("chunked pass", forward(between(1, 9), between(1, 5)), forward(tokens, 2), 0);
}

int main(int, char** arguments) {
  std::vector<const Kernels*> sets;
#ifdef EMULATED
  sets.push_back(&EMULATED);
#else
  while (const Kernels* kernels = usable_kernels(sets.size())) sets.push_back(kernels);
#endif
  for (const Kernels* kernels : sets) {
    tested = kernels;
    for (seed = 0; seed < atoi(arguments[1]); ++seed) {
      chance.seed(seed);
      check_linear();
      check_blocked();
      check_rowwise();
      check_router();
      check_delta_step();
      check_attention();
      if (seed % 4 == 0) check_forward();
      if (seed % 8 == 1) check_multiplier();
      if (seed % 8 == 3) check_adapter();
      if (seed % 8 == 2) check_full_attention();
    }
    printf("%s passed\n", kernels->name);
  }
}
