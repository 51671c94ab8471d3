#include "simd/avxvnni.h"

#include "kernels/all.h"

const taleloom::Kernels taleloom::kAvxVnniKernels = kernels_named("avxvnni");
