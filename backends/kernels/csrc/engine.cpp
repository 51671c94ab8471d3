#include "engine.h"

#include <exception>

#include "decoder.h"
#include "full_attention.h"
#include "products.h"

using namespace taleloom;

const char* tl_kernel_name(int32_t index) {
  const Kernels* kernels = usable_kernels(index);
  return kernels ? kernels->name : nullptr;
}

int64_t tl_page_bytes(int32_t layers, int32_t kv_heads, int32_t head_dim, int32_t format) {
  return page_bytes(layers, kv_heads, head_dim, format);
}

int64_t tl_state_floats(const tl_delta_net* net) { return state_floats(*net); }

void* tl_create(const tl_model* model, int32_t kernel_index, int32_t threads) {
  try {
    return new Decoder(*model, *usable_kernels(kernel_index), threads);
  } catch (const std::exception&) {
    return nullptr;
  }
}

void tl_forward(void* engine, const tl_batch* batch) {
  static_cast<Decoder*>(engine)->forward(*batch);
}

void tl_log_chances(void* engine, const float* logits, int32_t rows, const int32_t* picks,
                    const int32_t* starts, float* chances) {
  static_cast<Decoder*>(engine)->log_chances(logits, rows, picks, starts, chances);
}

void tl_destroy(void* engine) { delete static_cast<Decoder*>(engine); }

void* tl_create_multiplier(int32_t most_blocks, int32_t kernel_index, int32_t threads) {
  try {
    return new Products(*usable_kernels(kernel_index), threads, most_blocks, kSpanRows, 0);
  } catch (const std::exception&) {
    return nullptr;
  }
}

void tl_multiply(void* multiplier, const tl_matrix* matrix, const float* x, int32_t rows,
                 float* y) {
  for (size_t done = 0; done < size_t(rows); done += kSpanRows) {
    static_cast<Products*>(multiplier)
        ->project({x + done * matrix->inputs, lesser(kSpanRows, rows - done)},
                  {{*matrix, y + done * matrix->outputs}});
  }
}

int32_t tl_attend(void* multiplier, const tl_heads* heads) {
  try {
    attend_fully(*static_cast<Products*>(multiplier), *heads);
    return 1;
  } catch (const std::exception&) {
    return 0;
  }
}

void tl_destroy_multiplier(void* multiplier) { delete static_cast<Products*>(multiplier); }
