// The kernels, written once. Include one header from simd/ first: it picks the instruction set.
#pragma once

#include "attention.h"
#include "cache.h"
#include "delta.h"
#include "linear.h"
#include "rowwise.h"

namespace taleloom {
namespace {

constexpr Kernels kernels_named(const char* name) {
  return {name,    normalise, rotate, quantise, multiply,   multiply_halves, add_low_rank,
          log_sum, activate,  cap,    convolve, delta_step, store_token,     attend};
}

}  // namespace
}  // namespace taleloom
