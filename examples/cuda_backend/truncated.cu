// truncated_gaussian_random. This stream is the plug-in's own, and is the same on every card.
#include <curand_kernel.h>

#include "plugin.h"
#include "truncated_normal.h"

namespace plugin {

// An op seed starts here, so that it shares no values with paddle.seed() of the same number.
constexpr uint64_t kOpSeedOffset = 1ULL << 63;

// Element i takes one Philox block, four words, from subsequence i.
template <typename T>
void FillTruncated(const GPUContext& context, TruncatedNormal sampler, int op_seed, DenseTensor* out) {
  std::pair<uint64_t, uint64_t> start(op_seed, kOpSeedOffset);
  if (op_seed == 0 && out->numel() > 0) start = context.GetGenerator()->IncrementOffset(4);
  const uint64_t seed = start.first, offset = start.second;
  Tabulate<T>(context, out, [=] __device__(int64_t i) {
    curandStatePhilox4_32_10_t state;
    curand_init(seed, i, offset, &state);
    const uint4 block = curand4(&state);
    return sampler(uint64_t{block.x} << 32 | block.y);
  });
}

template <typename T, typename Context>
void Truncated(const Context& context, const std::vector<int>& /*shape*/, float mean, float std,
               int seed, float a, float b, DataType, DenseTensor* out) {
  REQUIRE(std::isfinite(mean) && std::isfinite(std) && std >= 0,
          "A truncated normal needs a finite mean and std >= 0, but got %f and %f.", mean, std);
  REQUIRE(a <= b, "A truncated normal needs a <= b, but got %f and %f.", a, b);
  FillTruncated<T>(context, TruncatedNormal(mean, std, a, b), seed, out);
}

}  // namespace plugin

REGISTER(truncated_gaussian_random, Truncated, phi::bfloat16, float, double)
