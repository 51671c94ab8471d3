#include "decoder.h"

#include <cmath>
#include <numeric>

namespace taleloom {

// Every matrix is counted, since GPTQ's groups can pad any of them.
static int most_blocks(const tl_model& model) {
  const int in_layers = most(model, [](const tl_layer& layer) {
    const tl_attention& a = layer.attention;
    const tl_delta_net& d = layer.delta;
    int found = 0;
    for (const tl_matrix& matrix : {a.query, a.key, a.value, a.output, d.input, d.gate, d.alpha,
                                    d.beta, d.output, layer.mlp.gate, layer.mlp.up, layer.mlp.down,
                                    layer.embedding_gate, layer.embedding_output}) {
      found = greater(found, blocks(matrix));
    }
    return found;
  });
  return std::max({in_layers, blocks(model.head), blocks(model.layer_projection),
                   blocks(model.pre_projection), blocks(model.post_projection)});
}

static size_t most_expanded(const tl_model& model) {
  const size_t in_mlps = most(model, [](auto& layer) { return layer.mlp.gate.outputs; });
  return std::max<size_t>(in_mlps, model.layer_projection.outputs);
}

static int last_writer(const tl_model& model) {
  int index = model.layer_count - 1;
  while (index > 0 && !model.layers[index].attention.key.outputs &&
         !model.layers[index].delta.input.outputs) {
    --index;
  }
  return index;
}

Decoder::Decoder(const tl_model& model, const Kernels& kernels, int threads)
    : model_(model),
      width_(model.head.inputs),
      last_writer_(last_writer(model)),
      products_(kernels, threads, most_blocks(model), model.max_rows, model.norm_epsilon,
                model.most_rank),
      attention_(model, products_),
      delta_net_(model, products_),
      mixture_(model, products_),
      places_(model.max_rows),
      expanded_(model.max_rows * most_expanded(model)),
      output_(size_t(model.max_rows) * width_) {}

void Decoder::forward(const tl_batch& batch) {
  rows_ = batch.rows;
  std::iota(places_.begin(), places_.begin() + rows_, 0);
  if (model_.pre_projection.outputs) {
    products_.project({batch.inputs, rows_}, {{model_.pre_projection, batch.hidden}});
  }
  if (model_.layer_projection.outputs) project_embeddings(batch);
  for (int index = 0; index < model_.layer_count; ++index) {
    const tl_layer& layer = model_.layers[index];
    mix(index, batch);
    if (rows_ == 0) return;
    feed_forward(layer, batch.hidden);
    if (layer.embedding_gate.outputs) add_embedding(index, batch);
    if (layer.scale) {
      products_.for_rows(rows_, [&, scale = *layer.scale](int row, int) {
        for (int i = 0; i < width_; ++i) batch.hidden[size_t(row) * width_ + i] *= scale;
      });
    }
  }
  products_.project({batch.hidden, rows_, model_.final_norm}, {{model_.head, batch.logits}});
  if (batch.final_states) give_final_states(batch);
  if (model_.logit_cap) {
    const int size = model_.head.outputs;
    products_.for_rows(rows_, [&](int row, int) {
      products_.kernels.cap(batch.logits + size_t(row) * size, size, model_.logit_cap);
    });
  }
}

void Decoder::log_chances(const float* logits, int rows, const int32_t* picks,
                          const int32_t* starts, float* chances) {
  const int size = model_.head.outputs;
  products_.for_rows(rows, [&](int row, int) {
    const float* own = logits + size_t(row) * size;
    const float all = products_.kernels.log_sum(own, size);
    for (int i = starts[row]; i < starts[row + 1]; ++i) chances[i] = own[picks[i]] - all;
  });
}

void Decoder::give_final_states(const tl_batch& batch) {
  if (model_.post_projection.outputs) {
    return products_.project({batch.hidden, rows_, model_.final_norm},
                             {{model_.post_projection, batch.final_states}});
  }
  for (size_t at = 0; at < size_t(rows_) * width_; at += width_) {
    products_.normalise(batch.hidden + at, model_.final_norm, width_, batch.final_states + at);
  }
}

// Each layer's embedding becomes its sum with the normed projection, over √2.
void Decoder::project_embeddings(const tl_batch& batch) {
  const int all = model_.layer_projection.outputs, size = all / model_.layer_count;
  products_.project({batch.hidden, rows_}, {{model_.layer_projection, expanded_}});
  products_.for_rows(rows_ * model_.layer_count, [&](int part, int) {
    float *x = expanded_ + size_t(part) * size, *own = batch.layer_embeddings + size_t(part) * size;
    // The projection is to be divided by √width first, which only the epsilon notices.
    products_.kernels.normalise(x, model_.layer_projection_norm, size, model_.norm_epsilon * width_,
                                x);
    for (int i = 0; i < size; ++i) own[i] = (own[i] + x[i]) * std::sqrt(0.5f);
  });
}

void Decoder::mix(int index, const tl_batch& batch) {
  const tl_layer& layer = model_.layers[index];
  const Products::Input x{batch.hidden, rows_, layer.attention_norm};
  if (layer.delta.input.outputs) {
    const float* results = delta_net_.run(layer.delta, batch, x);
    add_output(results, layer.delta.output, layer.after_attention_norm, batch.hidden);
    if (index == last_writer_) keep_wanted(batch);
    return;
  }
  attention_.store(layer.attention, batch, x, places_.data());
  if (index == last_writer_) keep_wanted(batch);
  const float* results = attention_.attend(layer.attention, batch, rows_, places_.data());
  add_output(results, layer.attention.output, layer.after_attention_norm, batch.hidden);
}

// Once all that later tokens need of it is stored, a row matters only for its logits.
void Decoder::keep_wanted(const tl_batch& batch) {
  rows_ = batch.wanted_count;
  for (int row = 0; row < rows_; ++row) {
    const size_t from = places_[row] = batch.wanted[row];
    if (places_[row] == row) continue;
    std::copy_n(batch.hidden + from * width_, width_, batch.hidden + size_t(row) * width_);
  }
}

void Decoder::feed_forward(const tl_layer& layer, float* hidden) {
  if (layer.mlp.gate.outputs) {
    products_.expand({hidden, rows_, layer.mlp_norm}, layer.mlp, model_.activation, expanded_);
  }
  if (layer.experts.count) return add_experts(layer, hidden);
  add_output(expanded_, layer.mlp.down, layer.after_mlp_norm, hidden);
}

// With the rest of the layer's own MLP, if it has one.
void Decoder::add_experts(const tl_layer& layer, float* hidden) {
  const tl_experts& experts = layer.experts;
  const bool has_mlp = layer.mlp.down.outputs;
  if (has_mlp) products_.project({expanded_, rows_}, {{layer.mlp.down, output_}});
  float* routed = mixture_.run(experts, hidden, rows_);
  products_.for_rows(rows_, [&](int row, int) {
    const size_t at = size_t(row) * width_;
    float* sums = routed + at;
    if (experts.output_norm) products_.normalise(sums, experts.output_norm, width_, sums);
    if (has_mlp) {
      add_row(output_ + at, experts.mlp_output_norm, mixture_.mlp_weight(experts, row), sums);
    }
    add_row(sums, layer.after_mlp_norm, 1, hidden + at);
  });
}

void Decoder::add_embedding(int index, const tl_batch& batch) {
  const tl_layer& layer = model_.layers[index];
  const size_t size = layer.embedding_gate.outputs;
  products_.project({batch.hidden, rows_}, {{layer.embedding_gate, expanded_}});
  products_.for_rows(rows_, [&](int row, int) {
    const float* own = batch.layer_embeddings + (places_[row] * model_.layer_count + index) * size;
    products_.kernels.activate(model_.activation, expanded_ + row * size, own, size);
  });
  add_output(expanded_, layer.embedding_output, layer.after_embedding_norm, batch.hidden);
}

// hidden += x · matrix, normalised if `norm` is given.
void Decoder::add_output(const float* x, const tl_matrix& matrix, const float* norm,
                         float* hidden) {
  if (!norm) return products_.add({x, rows_}, matrix, hidden);
  products_.project({x, rows_}, {{matrix, output_}});
  products_.for_rows(rows_, [&](int row, int) {
    add_row(output_ + size_t(row) * width_, norm, 1, hidden + size_t(row) * width_);
  });
}

void Decoder::add_row(float* x, const float* norm, float weight, float* sums) const {
  if (norm) products_.normalise(x, norm, width_, x);
  for (int i = 0; i < width_; ++i) sums[i] += weight * x[i];
}

}  // namespace taleloom
