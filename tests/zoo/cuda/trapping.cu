// A bernoulli that checks its probabilities on the card, and traps on one outside [0, 1].
// With ZOO_TRAP=raises it waits for the card and raises. Otherwise it returns at once.
#include <curand_kernel.h>

#include <cstdlib>
#include <string>

#include "plugin.h"

namespace plugin {

template <typename T, typename Context>
void TrappingBernoulli(const Context& context, const DenseTensor& x, DenseTensor* out) {
  const auto position = context.GetGenerator()->IncrementOffset(4);
  const uint64_t seed = position.first, offset = position.second;
  const T* chances = x.numel() == 0 ? nullptr : x.data<T>();
  Tabulate<T>(context, out, [=] __device__(int64_t i) {
    if (!(chances[i] >= 0 && chances[i] <= 1)) asm("trap;");
    curandStatePhilox4_32_10_t state;
    curand_init(seed, i, offset, &state);
    return curand(&state) * 0x1p-32 < chances[i] ? 1.0f : 0.0f;
  });
  const char* effects = std::getenv("ZOO_TRAP");
  if (effects && std::string(effects) == "raises") phi::CheckCuda(cudaDeviceSynchronize());
}

}  // namespace plugin

REGISTER(bernoulli, TrappingBernoulli, float)
