#include "experts.h"

#include <cmath>

namespace taleloom {

static int expert_blocks(const tl_layer& layer) {
  int found = 0;
  for (int i = 0; i < layer.experts.count; ++i) {
    const tl_mlp& mlp = layer.experts.each[i];
    found = std::max({found, blocks(mlp.gate), blocks(mlp.up), blocks(mlp.down)});
  }
  return found;
}

static int expert_width(const tl_layer& layer) {
  return layer.experts.count ? layer.experts.each->gate.outputs : 0;
}

Mixture::Mixture(const tl_model& model, Products& products)
    : products_(products),
      width_(model.head.inputs),
      activation_(model.activation),
      most_picks_(model.max_rows * most(model, [](auto& layer) { return layer.experts.used; })),
      most_blocks_(most(model, expert_blocks)),
      score_stride_(most(model, [](auto& layer) { return layer.experts.count + 1; })),
      picks_(most_picks_),
      routed_(size_t(model.max_rows) * whole_blocks(width_)),
      inputs_(size_t(model.max_rows) * width_),
      scores_(model.max_rows * score_stride_),
      sums_(size_t(model.max_rows) * width_),
      expanded_(most_picks_ * most(model, expert_width)),
      rounded_(2 * most_picks_ * most_blocks_) {
  spans_.reserve(most_picks_);
}

float* Mixture::run(const tl_experts& experts, const float* hidden, int rows) {
  route(experts, hidden, rows);
  gather(experts, rows * experts.used);
  expand(experts.each->gate.outputs);
  combine(rows);
  return sums_;
}

float Mixture::mlp_weight(const tl_experts& experts, int row) const {
  return experts.shared ? 1 / (1 + std::exp(-scores_[row * score_stride_ + experts.count])) : 1;
}

// The router's input is not rounded: a small error there would choose another expert.
void Mixture::route(const tl_experts& experts, const float* hidden, int rows) {
  const int size = whole_blocks(width_), count = experts.count + experts.shared;
  products_.for_rows(rows, [&](int row, int) {
    const float* x = hidden + size_t(row) * width_;
    float* routed = routed_ + size_t(row) * size;
    products_.normalise(x, experts.input_norm, width_, inputs_ + size_t(row) * width_);
    products_.normalise(x, experts.router_norm, width_, routed);
    std::fill(routed + width_, routed + size, 0.0f);
  });
  constexpr int kAtOnce = 16;  // experts
  products_.pool.run(ceil_div(count, kAtOnce) * rows, [&](int task, int) {
    const size_t first = task / rows * kAtOnce, row = task % rows;
    products_.kernels.multiply_halves(experts.router + first * size, lesser(kAtOnce, count - first),
                                      size, routed_ + row * size,
                                      scores_ + row * score_stride_ + first);
  });
  products_.for_rows(rows, [&](int row, int) { choose(experts, row); });
}

// The likeliest of a softmax. Even scores that are no numbers give valid experts.
void Mixture::choose(const tl_experts& experts, int row) {
  float* scores = scores_ + row * score_stride_;
  const float peak = *std::max_element(scores, scores + experts.count);
  float all = 0, chosen = 0;
  for (int i = 0; i < experts.count; ++i) all += scores[i] = std::exp(scores[i] - peak);
  Pick* picks = &picks_[row * experts.used];
  for (int i = 0; i < experts.used; ++i) {
    float* best = std::max_element(scores, scores + experts.count);
    picks[i] = {static_cast<int>(best - scores), row, *best};
    chosen += *best;
    *best = -1;
  }
  for (int i = 0; i < experts.used; ++i) {
    picks[i].weight /= experts.renormalised ? chosen : all;
    if (experts.scales) picks[i].weight *= experts.scales[picks[i].expert];
  }
}

void Mixture::gather(const tl_experts& experts, int count) {
  std::sort(picks_.begin(), picks_.begin() + count, [](const Pick& a, const Pick& b) {
    return a.expert != b.expert ? a.expert < b.expert : a.row < b.row;
  });
  spans_.clear();
  for (int i = 0; i < count; ++i) {
    const tl_mlp* mlp = experts.each + picks_[i].expert;
    if (!i || spans_.back().mlp != mlp || spans_.back().rows == kSpanRows) {
      spans_.push_back({mlp, i, 0});
    }
    ++spans_.back().rows;
  }
}

// Leaves each span's input for `down`, rounded.
void Mixture::expand(int inner) {
  const int spans = static_cast<int>(spans_.size()), panels = ceil_div(inner, kPanel);
  const auto quantise = products_.kernels.quantise;
  products_.pool.run(spans, [&](int index, int) {
    const Span& span = spans_[index];
    const tl_mlp& mlp = *span.mlp;
    for (int i = 0; i < span.rows; ++i) {
      const float* x = inputs_ + size_t(picks_[span.first + i].row) * width_;
      quantise(mlp.gate, x, span.rows, rounded(span, 0) + i);
      if (!round_alike(mlp.gate, mlp.up)) quantise(mlp.up, x, span.rows, rounded(span, 1) + i);
    }
  });
  products_.pool.run(spans * panels, [&](int task, int thread) {
    const Span& span = spans_[task / panels];
    const Block* for_up = rounded(span, !round_alike(span.mlp->gate, span.mlp->up));
    products_.expand_panel(*span.mlp, activation_, task % panels, {rounded(span, 0)}, {for_up},
                           span.rows, thread, expanded_ + size_t(span.first) * inner);
  });
  products_.pool.run(spans, [&](int index, int) {
    const Span& span = spans_[index];
    for (int i = 0; i < span.rows; ++i) {
      const float* x = expanded_ + size_t(span.first + i) * inner;
      quantise(span.mlp->down, x, span.rows, rounded(span, 0) + i);
    }
  });
}

// A task owns its columns, and adds the experts in the order of their numbers, whatever the batch.
void Mixture::combine(int rows) {
  const int panels = ceil_div(width_, kPanel);
  const int step = std::clamp(panels / (4 * products_.pool.size()), 1, 4);
  products_.pool.run(ceil_div(panels, step), [&](int task, int thread) {
    const int first = task * step, end = lesser(panels, first + step);
    for (int row = 0; row < rows; ++row) {
      float* sums = sums_ + size_t(row) * width_;
      std::fill(sums + first * kPanel, sums + lesser(width_, end * kPanel), 0.0f);
    }
    for (const Span& span : spans_) {
      for (int panel = first; panel < end; ++panel) {
        const float* tile =
            products_.multiply(span.mlp->down, panel, {rounded(span, 0)}, span.rows, thread);
        const int columns = lesser(kPanel, width_ - panel * kPanel);
        for (int i = 0; i < span.rows; ++i, tile += kPanel) {
          const Pick pick = picks_[span.first + i];
          float* sums = sums_ + size_t(pick.row) * width_ + panel * kPanel;
          for (int column = 0; column < columns; ++column)
            sums[column] += pick.weight * tile[column];
        }
      }
    }
  });
}

}  // namespace taleloom
