// No gradient flows through a fill or a count.
#include "plugin.h"

namespace plugin {

template <typename T>
void Zero(const GPUContext& context, DenseTensor* gradient) {
  if (gradient) Tabulate<T>(context, gradient, [] __device__(int64_t) { return 0.0f; });
}

template <typename T, typename Context>
void GaussianGrad(const Context& context, const DenseTensor&, float, float, int, DenseTensor* out) {
  Zero<T>(context, out);
}

template <typename T, typename Context>
void UniformGrad(const Context& context, const DenseTensor&, float, float, int, int, int, float,
                 DenseTensor* out) {
  Zero<T>(context, out);
}

template <typename T, typename Context>
void RandomGrad(const Context& context, const DenseTensor&, int64_t, int64_t, DenseTensor* out) {
  Zero<T>(context, out);
}

template <typename T, typename Context>
void PoissonGrad(const Context& context, const DenseTensor&, DenseTensor* out) {
  Zero<T>(context, out);
}

}  // namespace plugin

REGISTER(gaussian_inplace_grad, GaussianGrad, FLOATS)
REGISTER(uniform_inplace_grad, UniformGrad, FLOATS)
REGISTER(random_grad, RandomGrad, FLOATS)
REGISTER(poisson_grad, PoissonGrad, FLOATS)
