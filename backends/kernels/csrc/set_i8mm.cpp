#include "simd/i8mm.h"

#include "kernels/all.h"

const taleloom::Kernels taleloom::kI8mmKernels = kernels_named("i8mm");
