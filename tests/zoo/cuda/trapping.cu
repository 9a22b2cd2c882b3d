// The example's bernoulli, with the same stream, but it traps on a probability outside [0, 1].
// With ZOO_TRAP=raises it waits for the card and raises. Otherwise it returns at once.
#include <cstdlib>
#include <string>

#include "source.h"

namespace plugin {

template <typename T, typename Context>
void TrappingBernoulli(const Context& context, const DenseTensor& x, DenseTensor* out) {
  const Source source(context);
  const T* chances = x.numel() == 0 ? nullptr : x.data<T>();
  Tabulate<T>(context, out, [=] __device__(int64_t i) {
    if (!(chances[i] >= 0 && chances[i] <= 1)) asm("trap;");
    return source[i].Unit() < static_cast<double>(chances[i]) ? 1.0f : 0.0f;
  });
  const char* effects = std::getenv("ZOO_TRAP");
  if (effects && std::string(effects) == "raises") phi::CheckCuda(cudaDeviceSynchronize());
}

}  // namespace plugin

REGISTER(bernoulli, TrappingBernoulli, float)
