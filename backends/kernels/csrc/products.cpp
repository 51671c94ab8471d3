#include "products.h"

namespace taleloom {

constexpr int kTilesPerThread = 2;

static void write_panel(const tl_matrix& matrix, int panel, const float* tile, int rows,
                        float* out) {
  const int first = panel * kPanel, columns = lesser(kPanel, matrix.outputs - first);
  for (int row = 0; row < rows; ++row) {
    std::copy_n(tile + row * kPanel, columns, out + size_t(row) * matrix.outputs + first);
  }
}

Products::Products(const Kernels& kernels, int threads, int most_blocks, int max_rows,
                   float epsilon, int most_rank)
    : kernels(kernels),
      shared_pool(Pool::shared(threads)),
      pool(*shared_pool),
      most_blocks_(most_blocks),
      max_rows_(max_rows),
      most_rank_(most_rank),
      epsilon_(epsilon),
      rounded_(size_t(kMaxTargets) * most_blocks * max_rows),
      normed_(size_t(threads) * most_blocks * kBlock),
      tiles_(size_t(threads) * kTilesPerThread * kSpanRows * kPanel),
      low_ranks_(size_t(kMaxTargets) * most_rank * max_rows) {}

// Matrices that agree share one copy.
void Products::round(const Input& x, std::initializer_list<Target> targets) {
  const Target* target = targets.begin();
  const int count = static_cast<int>(targets.size()), size = target[0].matrix.inputs;
  bool own[kMaxTargets];
  for (int i = 0; i < count; ++i) {
    int like = 0;
    while (!round_alike(target[like].matrix, target[i].matrix)) ++like;
    own[i] = like == i;
    ranks_[i] = target[i].matrix.adapter.rank;
    inputs_[i] = rounded_ + size_t(like) * most_blocks_ * max_rows_;
  }
  for_rows(x.rows, [&](int row, int thread) {
    const float* values = x.values + size_t(row) * size;
    float* normed = normed_ + size_t(thread) * most_blocks_ * kBlock;
    if (x.norm) {
      normalise(values, x.norm, size, normed);
      values = normed;
    }
    const int first = row - row % kSpanRows, rows = lesser(kSpanRows, x.rows - first);
    for (int i = 0; i < count; ++i) {
      Block* out = inputs_[i] + size_t(first) * most_blocks_ + (row - first);
      if (own[i]) kernels.quantise(target[i].matrix, values, rows, out);
      if (ranks_[i]) reduce(target[i].matrix, values, normed, low_rank(i, row));
    }
  });
}

// Takes one row, unrounded, down to the rank of a matrix's adapter. `spare` may be `x`.
void Products::reduce(const tl_matrix& matrix, const float* x, float* spare, float* out) const {
  const tl_low_rank& adapter = matrix.adapter;
  const int size = whole_blocks(matrix.inputs);
  if (size != matrix.inputs) {
    if (x != spare) std::copy_n(x, matrix.inputs, spare);
    std::fill(spare + matrix.inputs, spare + size, 0.0f);
    x = spare;
  }
  kernels.multiply_halves(adapter.down, adapter.rank, size, x, out);
  for (int i = 0; i < adapter.rank; ++i) out[i] *= adapter.scale;
}

// Calls body(panel, first row, rows, thread) for each panel of each span.
template <class Body>
void Products::for_panels(int rows, int panels, const Body& body) {
  pool.run(ceil_div(rows, kSpanRows) * panels, [&](int task, int thread) {
    const int first = task / panels * kSpanRows;
    body(task % panels, first, lesser(kSpanRows, rows - first), thread);
  });
}

float* Products::multiply(const tl_matrix& matrix, int panel, Rounded x, int rows, int thread,
                          int tile) {
  float* out = tiles_ + size_t(thread * kTilesPerThread + tile) * kSpanRows * kPanel;
  const int rank = matrix.adapter.rank;
  const uint16_t* up = matrix.adapter.up + size_t(panel) * rank * kPanel;
  kernels.multiply(matrix, panel, x.blocks, rows, out);
  if (rank) kernels.add_low_rank(up, rank, x.low_rank, rows, out);
  return out;
}

void Products::project(const Input& x, std::initializer_list<Target> targets) {
  round(x, targets);
  int all = 0;
  for (const Target& target : targets) all += panels(target.matrix);
  for_panels(x.rows, all, [&](int panel, int first, int rows, int thread) {
    const Target* target = targets.begin();
    for (; panel >= panels(target->matrix); ++target) panel -= panels(target->matrix);
    const tl_matrix& matrix = target->matrix;
    const Rounded rounded = input(static_cast<int>(target - targets.begin()), first);
    write_panel(matrix, panel, multiply(matrix, panel, rounded, rows, thread), rows,
                target->out + size_t(first) * matrix.outputs);
  });
}

void Products::add(const Input& x, const tl_matrix& matrix, float* sums) {
  round(x, {{matrix, sums}});
  for_panels(x.rows, panels(matrix), [&](int panel, int first, int rows, int thread) {
    const float* tile = multiply(matrix, panel, input(0, first), rows, thread);
    const int columns = lesser(kPanel, matrix.outputs - panel * kPanel);
    for (int row = first; row < first + rows; ++row, tile += kPanel) {
      float* out = sums + size_t(row) * matrix.outputs + panel * kPanel;
      for (int i = 0; i < columns; ++i) out[i] += tile[i];
    }
  });
}

void Products::expand(const Input& x, const tl_mlp& mlp, int activation, float* out) {
  round(x, {{mlp.gate, out}, {mlp.up, out}});
  for_panels(x.rows, panels(mlp.gate), [&](int panel, int first, int rows, int thread) {
    expand_panel(mlp, activation, panel, input(0, first), input(1, first), rows, thread,
                 out + size_t(first) * mlp.gate.outputs);
  });
}

void Products::expand_panel(const tl_mlp& mlp, int activation, int panel, Rounded for_gate,
                            Rounded for_up, int rows, int thread, float* out) {
  float* gate = multiply(mlp.gate, panel, for_gate, rows, thread);
  const float* up = multiply(mlp.up, panel, for_up, rows, thread, 1);
  kernels.activate(activation, gate, up, rows * kPanel);
  write_panel(mlp.gate, panel, gate, rows, out);
}

}  // namespace taleloom
