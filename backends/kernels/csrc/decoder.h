// The forward pass of a model over a flat batch.
#pragma once

#include <vector>

#include "attention.h"
#include "delta_net.h"
#include "experts.h"

namespace taleloom {

class Decoder {
 public:
  Decoder(const tl_model& model, const Kernels& kernels, int threads);
  void forward(const tl_batch& batch);
  void log_chances(const float* logits, int rows, const int32_t* picks, const int32_t* starts,
                   float* chances);

 private:
  void give_final_states(const tl_batch& batch);
  void project_embeddings(const tl_batch& batch);
  void mix(int index, const tl_batch& batch);
  void keep_wanted(const tl_batch& batch);
  void feed_forward(const tl_layer& layer, float* hidden);
  void add_experts(const tl_layer& layer, float* hidden);
  void add_embedding(int index, const tl_batch& batch);
  void add_output(const float* x, const tl_matrix& matrix, const float* norm, float* hidden);
  void add_row(float* x, const float* norm, float weight, float* sums) const;

  const tl_model model_;
  const int width_;
  const int last_writer_;  // the last layer that leaves anything for later tokens
  Products products_;
  SelfAttention attention_;
  DeltaNet delta_net_;
  Mixture mixture_;

  int rows_ = 0;
  std::vector<int32_t> places_;      // of each remaining row in the batch
  Buffer<float> expanded_, output_;  // [row][...]
};

}  // namespace taleloom
