// The forward pass of a Llama-family model over a flat batch.
#pragma once

#include <initializer_list>
#include <memory>
#include <new>
#include <vector>

#include "kernels.h"
#include "pool.h"

namespace taleloom {

// Uninitialised scratch memory that starts on a cache line.
template <class T>
class Buffer {
 public:
  explicit Buffer(size_t count)
      : data_(static_cast<T*>(::operator new(count * sizeof(T), kAlignment))) {}
  Buffer(const Buffer&) = delete;
  ~Buffer() { ::operator delete(data_, kAlignment); }
  operator T*() const { return data_; }

 private:
  static constexpr std::align_val_t kAlignment{64};
  T* const data_;
};

class Decoder {
 public:
  Decoder(const tl_model& model, const Kernels& kernels, int threads);
  void forward(const tl_batch& batch);

 private:
  static constexpr int kMaxInputs = 3;  // matrices that read one input: query, key and value

  struct Row {
    const int32_t* pages;
    int slot;
  };

  void quantise(const float* x, const float* norm,
                std::initializer_list<const tl_matrix*> matrices);
  void project(const tl_layer& layer);
  void store(int index, const float* rotary);
  void keep_wanted(const tl_batch& batch);
  void attend(int index);
  void expand(const tl_layer& layer);
  void add_product(const tl_matrix& matrix, float* hidden);
  void write_panel(const tl_matrix& matrix, int panel, const float* tile, float* out) const;
  float* multiply(const tl_matrix& matrix, int panel, int input, int thread);
  HeadCache head_cache(int layer, int kv_head) const;

  const tl_model model_;
  const Kernels& kernels_;
  const int width_, query_width_, kv_width_, score_stride_;
  const size_t input_blocks_;  // room for one rounded input of any matrix
  Pool pool_;

  int row_count_ = 0;
  std::vector<Row> rows_;
  Buffer<float> queries_, keys_, values_, expanded_;  // [row][...]
  Buffer<Block> rounded_;                             // [input][block][row]
  const Block* inputs_[kMaxInputs] = {};              // for each matrix last given to `quantise`
  Buffer<float> normed_, tiles_, scores_;             // [thread][...]
};

}  // namespace taleloom
