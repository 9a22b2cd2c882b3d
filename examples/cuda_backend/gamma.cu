// standard_gamma and dirichlet, by the wheel's own CUDA code.
#include "layout.h"
#include "paddle/phi/kernels/dirichlet_kernel.h"
#include "paddle/phi/kernels/funcs/for_range.h"

// What that code calls in a GPU build.
namespace phi {

// Sums the last axis.
template <typename T, typename Context>
void SumRawKernel(const Context& context, const DenseTensor& x, const std::vector<int>&, bool, bool,
                  DataType, DenseTensor* out) {
  const plugin::Rows rows(x.dims(), -1);
  const T* values = x.data<T>();
  plugin::Tabulate<T>(context, out, [=] __device__(int64_t row) {
    double sum = 0;
    for (int64_t k = 0; k < rows.length; ++k) sum += static_cast<double>(values[rows(row, k)]);
    return sum;
  });
}

template <typename T, typename Context>
void DivideKernel(const Context& context, const DenseTensor& x, const DenseTensor& y,
                  DenseTensor* out) {
  using W = plugin::Wide<T>;
  const T *values = x.data<T>(), *divisors = y.data<T>();
  const plugin::Layout read(y.dims(), x.dims());
  plugin::Tabulate<T>(context, out, [=] __device__(int64_t i) {
    return static_cast<W>(values[i]) / static_cast<W>(divisors[read(i)]);
  });
}

// Named by the header's CPU code, which this plug-in never instantiates.
namespace funcs {
struct SumFunctor;
template <typename T>
struct DivideFunctor;
template <typename Context, typename In, typename Out, typename Reduce>
void ReduceKernelImpl(...);
template <typename Functor, typename T>
void ElementwiseCompute(...);
}  // namespace funcs
}  // namespace phi

#define PADDLE_WITH_CUDA
#include "paddle/phi/kernels/impl/dirichlet_kernel_impl.h"
#undef PADDLE_WITH_CUDA

namespace plugin {

template <typename T, template <typename, typename> class Sampler>
void Sample(const GPUContext& context, const DenseTensor& alpha, DenseTensor* out) {
  context.Alloc<T>(out);
  if (out->numel() == 0) return;
  Sampler<GPUContext, T>()(context, alpha, out);
  phi::CheckCuda(cudaGetLastError());
}

template <typename T, typename Context>
void Gamma(const Context& context, const DenseTensor& alpha, DenseTensor* out) {
  Sample<T, phi::GammaSampler>(context, alpha, out);
}

template <typename T, typename Context>
void Dirichlet(const Context& context, const DenseTensor& alpha, DenseTensor* out) {
  Sample<T, phi::DirichletSampler>(context, alpha, out);
}

}  // namespace plugin

REGISTER(standard_gamma, Gamma, FLOATS)
REGISTER(dirichlet, Dirichlet, FLOATS)
