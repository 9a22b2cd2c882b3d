// The one call into the wheel's own CUDA sampling code.
#pragma once

#include "plugin.h"
// After plugin.h, which supplies the names that it needs.
#include "paddle/phi/kernels/funcs/distribution_helper.h"

namespace plugin {

namespace funcs = phi::funcs;

// Fills `out` from the card's global generator, with Paddle's launch geometry and offsets.
template <typename T, typename Source, typename Transform>
void Draw(const GPUContext& context, DenseTensor* out, Source source, Transform transform) {
  funcs::distribution_and_transform<T>(context, out, source, transform);
  phi::CheckCuda(cudaGetLastError());
}

}  // namespace plugin
