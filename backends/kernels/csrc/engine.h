// The engine's C interface. `abi.py` mirrors these structures field for field.
// The caller owns every buffer named here, and keeps the model's alive until `tl_destroy`.
#pragma once

#include <stdint.h>

#ifdef _WIN32
#define TL_EXPORT extern "C" __declspec(dllexport)
#else
#define TL_EXPORT extern "C" __attribute__((visibility("default")))
#endif

enum tl_kv_format : int32_t { TL_KV_U8, TL_KV_MXINT8, TL_KV_F16, TL_KV_F32 };

// How a matrix is stored. GGUF's types have ggml's numbers, and lie in `codes` alone, as
// [panel][block of 32 inputs]. A block is its scales, any minima, and its steps as in tl_matrix.
//
// Scales and minima are [group of 16 or 32 inputs][64], in float16. In the K types and IQ4_XS they
// are bytes, whose units, float16 [1 or 2][64], stand before every eighth block.
// Bits past the fourth follow in one or two more steps, from the low end of each byte.
enum tl_format : int32_t {
  TL_GROUPED = 0,  // GPTQ and rounded plain weights
  TL_Q4_0 = 2,
  TL_Q4_1 = 3,
  TL_Q5_0 = 6,
  TL_Q5_1 = 7,
  TL_Q8_0 = 8,
  TL_Q2_K = 10,  // this and the next are widened to four bits
  TL_Q3_K = 11,
  TL_Q4_K = 12,
  TL_Q5_K = 13,
  TL_Q6_K = 14,
  TL_IQ4_NL = 20,
  TL_IQ4_XS = 23,
  TL_MXFP4 = 39,
};

// A LoRA adapter's share of a product: scale · (x · down) · up. Its rank is 0 if there is none.
struct tl_low_rank {
  const uint16_t* down;  // float16 [rank][inputs rounded up to 32]
  const uint16_t* up;    // float16 [panel][rank][64]
  int32_t rank;
  float scale;
};

// y = x · scale · (code − zero) + bias + the adapter's share.
//
// Outputs are cut into panels of 64. Inputs are cut into segments that share one scale and zero
// point, each of one to four blocks of 32. Everything lies in the order it is read.
struct tl_matrix {
  // [panel][segment][step][64 outputs][4 bytes]. At 8 bits a step holds four inputs; at 4 bits it
  // holds eight, the first four in the low nibbles.
  const uint8_t* codes;
  const void* scales;    // [panel][segment][64], float16 or float32
  const uint8_t* zeros;  // [panel][segment][64]
  const int32_t* order;  // the input at each packed position, −1 for padding; null if unchanged
  const float* bias;     // [panel][64], or null
  int32_t inputs, outputs, segments, segment_blocks, bits, scale_bytes, format;
  tl_low_rank adapter;  // not for the matrices of experts
};

// Below, a part that a model lacks is zeroed: a null pointer, or a matrix without outputs.

enum tl_activation : int32_t { TL_SILU, TL_GELU, TL_SIGMOID };

struct tl_mlp {
  tl_matrix gate, up, down;
};

// Without `key` it reads an earlier layer's cache. Without `value` the keys serve as values, before
// their norm and RoPE.
struct tl_attention {
  tl_matrix query, key, value, output;
  const float *query_norm, *key_norm, *value_norm;  // per head
  // [kv_heads][head_dim]. Taken off every rotated key, which softmax does not notice.
  const float* key_centre;
  uint8_t* cache;      // its `tl_page_bytes` in page 0 of its pool, which starts zeroed
  int64_t page_bytes;  // from one page of that pool to the next
  int32_t pool;        // which of the batch's page tables it follows
  int32_t heads, kv_heads, head_dim;
  int32_t window;                    // how many tokens it sees; 0 for all
  int32_t rotary_start, rotary_dim;  // its part of a row of the batch's `rotary`
  int32_t gated;                     // each head's query is followed by a gate for its result
  float score_scale, score_cap;
};

// A gated delta net, which keeps a state of fixed size in place of a cache.
struct tl_delta_net {
  tl_matrix input, gate, alpha, beta, output;  // `input` gives the queries, keys and values
  const float* convolution;                    // [taps][input.outputs], the oldest token first
  const float *decay, *alpha_bias;             // [value_heads]
  const float* norm;                           // [value_dim]
  int64_t state_start;                         // where its `tl_state_floats` lie in each state
  int32_t key_heads, value_heads, key_dim, value_dim, taps;
  int32_t tiled;  // value head j takes key head j mod key_heads, and not its neighbours' one
};

struct tl_experts {
  const tl_mlp* each;
  // float16 [count + shared][width rounded up to 32]. With `shared`, the last row gates the MLP.
  const uint16_t* router;
  const float *router_norm, *input_norm;
  const float *output_norm, *mlp_output_norm;  // of the two branches, before they are added
  const float* scales;                         // [count]
  int32_t count, used, renormalised, shared;
};

// Attention or a delta net; then an MLP, experts or both.
struct tl_layer {
  tl_attention attention;
  tl_delta_net delta;
  tl_mlp mlp;
  tl_experts experts;
  tl_matrix embedding_gate, embedding_output;  // take in the token's embedding for this layer
  const float *attention_norm, *mlp_norm;
  const float *after_attention_norm, *after_mlp_norm, *after_embedding_norm;
  const float* scale;  // [1], on the layer's whole output
};

struct tl_model {
  const tl_layer* layers;
  const float* final_norm;
  tl_matrix head;
  tl_matrix layer_projection;  // of a token's embedding, added to its embedding for each layer
  // A family's drafter has these: from its input to its width, and from that to `final_states`.
  tl_matrix pre_projection, post_projection;
  const float* layer_projection_norm;
  float* states;  // of the delta nets: [state][state_floats]
  int64_t state_floats;
  int32_t layer_count, rotary_width, activation, kv_format, max_rows, context_limit;
  int32_t most_rank;  // among the adapters of its matrices
  float norm_epsilon, logit_cap;
};

// One token a row, from any sequences. A row attends to its sequence's slots up to its own.
struct tl_batch {
  float* hidden;                // [rows][width]: embeddings on entry, then overwritten
  const float* inputs;          // [rows][pre_projection.inputs], in their place
  float* layer_embeddings;      // [rows][layer_projection.outputs], likewise
  const float* rotary;          // [rows][rotary_width]: cosines, then sines, of each kind of RoPE
  const float* query_scales;    // [rows]
  const int32_t* slots;         // [rows]: the token's index in its sequence
  const int32_t* page_tables;   // the sequences' page numbers, end to end
  const int32_t* table_starts;  // [pool][rows]: where the row's sequence begins in `page_tables`
  const int32_t* states;        // [rows][2]: the state that it reads and the one it writes, in turn
  const int32_t* wanted;        // [wanted_count], rising: the rows whose logits are wanted
  float* logits;                // [wanted_count][vocabulary]
  float* final_states;          // [wanted_count][width], normed as the head reads them; or null
  int32_t rows, wanted_count;
};

// Rows that all attend to one another. Each array is [rows][heads][head_dim].
struct tl_heads {
  const float *queries, *keys, *values;
  float* results;
  int32_t rows, heads, head_dim;
  float score_scale;
};

// The name of the index-th kernel set that this processor runs, fastest first; null past the end.
TL_EXPORT const char* tl_kernel_name(int32_t index);
TL_EXPORT int64_t tl_page_bytes(int32_t layers, int32_t kv_heads, int32_t head_dim, int32_t format);
TL_EXPORT int64_t tl_state_floats(const tl_delta_net* net);
// Null if memory or threads run out. Nothing is allocated after this call.
TL_EXPORT void* tl_create(const tl_model* model, int32_t kernel_index, int32_t threads);
TL_EXPORT void tl_forward(void* engine, const tl_batch* batch);
// For each row of `logits`, the log-probabilities of the tokens picks[starts[row], starts[row + 1]).
TL_EXPORT void tl_log_chances(void* engine, const float* logits, int32_t rows, const int32_t* picks,
                              const int32_t* starts, float* chances);
TL_EXPORT void tl_destroy(void* engine);

// For matrices of up to `most_blocks` blocks of inputs. Null if memory or threads run out.
TL_EXPORT void* tl_create_multiplier(int32_t most_blocks, int32_t kernel_index, int32_t threads);
// x is [rows][inputs], and y [rows][outputs].
TL_EXPORT void tl_multiply(void* multiplier, const tl_matrix* matrix, const float* x, int32_t rows,
                           float* y);
// Gives 0 if memory runs out.
TL_EXPORT int32_t tl_attend(void* multiplier, const tl_heads* heads);
TL_EXPORT void tl_destroy_multiplier(void* multiplier);
