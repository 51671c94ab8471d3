// Matrix products over the rows of a batch, spread over the threads.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "buffer.h"
#include "kernels.h"
#include "pool.h"

namespace taleloom {

// Rows that go through a matrix together: few enough for their rounded form to stay in the cache.
constexpr int kSpanRows = 128;

// Whether one rounded input serves both.
inline bool round_alike(const tl_matrix& a, const tl_matrix& b) {
  return a.order == b.order && a.segments == b.segments && a.segment_blocks == b.segment_blocks &&
         (a.format == TL_GROUPED) == (b.format == TL_GROUPED) &&
         has_block_minima(a) == has_block_minima(b);
}

// The greatest size(layer) of a model.
template <class Size>
size_t most(const tl_model& model, Size size) {
  size_t found = 0;
  for (int i = 0; i < model.layer_count; ++i)
    found = std::max<size_t>(found, size(model.layers[i]));
  return found;
}

class Products {
 public:
  struct Input {
    const float* values;  // [rows][inputs]
    int rows;
    const float* norm = nullptr;  // applied first
  };
  struct Target {
    const tl_matrix& matrix;  // skipped if it has no outputs
    float* out;               // [rows][outputs]
  };

  // Some rows as one matrix takes them.
  struct Rounded {
    const Block* blocks;
    const float* low_rank = nullptr;  // [rows][rank], if the matrix has an adapter
  };

  Products(const Kernels& kernels, int threads, int most_blocks, int max_rows, float epsilon,
           int most_rank = 0);

  void project(const Input& x, std::initializer_list<Target> targets);
  void add(const Input& x, const tl_matrix& matrix, float* sums);
  // out = activation(x · gate) · (x · up).
  void expand(const Input& x, const tl_mlp& mlp, int activation, float* out);

  // One panel of at most kSpanRows rows, as [rows][kPanel] in one of the thread's two tiles.
  float* multiply(const tl_matrix& matrix, int panel, Rounded x, int rows, int thread,
                  int tile = 0);
  void expand_panel(const tl_mlp& mlp, int activation, int panel, Rounded for_gate, Rounded for_up,
                    int rows, int thread, float* out);

  // `out` may be `x`.
  void normalise(const float* x, const float* weight, int size, float* out) const {
    kernels.normalise(x, weight, size, epsilon_, out);
  }

  // Calls body(row, thread) for each row.
  template <class Body>
  void for_rows(int rows, const Body& body) {
    const int step = std::clamp(ceil_div(rows, pool.size()), 1, kRowsPerTask);
    pool.run(ceil_div(rows, step), [&](int task, int thread) {
      for (int row = task * step; row < lesser(rows, (task + 1) * step); ++row) body(row, thread);
    });
  }

  const Kernels& kernels;
  const std::shared_ptr<Pool> shared_pool;
  Pool& pool;

 private:
  static constexpr int kMaxTargets = 4;

  void round(const Input& x, std::initializer_list<Target> targets);
  void reduce(const tl_matrix& matrix, const float* x, float* spare, float* out) const;
  float* low_rank(int target, int row) const {
    return low_ranks_ + size_t(target) * most_rank_ * max_rows_ + size_t(row) * ranks_[target];
  }
  Rounded input(int target, int first_row) const {
    return {inputs_[target] + size_t(first_row) * most_blocks_, low_rank(target, first_row)};
  }
  template <class Body>
  void for_panels(int rows, int panels, const Body& body);

  const int most_blocks_, max_rows_, most_rank_;
  const float epsilon_;
  Buffer<Block> rounded_;            // [target][span][block][row]
  Block* inputs_[kMaxTargets] = {};  // for each target last given to `round`
  Buffer<float> normed_, tiles_;     // [thread][...]
  int ranks_[kMaxTargets] = {};
  Buffer<float> low_ranks_;  // [target][row][rank]
};

}  // namespace taleloom
