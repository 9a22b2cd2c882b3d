// Which kernel serves which op and dtypes. For any other, Paddle silently runs its CPU kernel.
#include "dropout.h"
#include "kernels.h"
#include "paddle/phi/core/kernel_registry.h"
#include "picks.h"

using host_npu::bfloat16, host_npu::float16, host_npu::complex64, host_npu::complex128;

// A body follows REGISTER_AND, in which `kernel` is the entry in Paddle's registry.
#define REGISTER_AND(op, function, ...) \
  PD_REGISTER_PLUGIN_KERNEL(op, host_npu, ALL_LAYOUT, host_npu::function, __VA_ARGS__)
#define REGISTER(op, function, ...) \
  REGISTER_AND(op, function, __VA_ARGS__) {}
#define FLOATS float16, bfloat16, float, double

REGISTER(gaussian, Gaussian, FLOATS, complex64, complex128)
REGISTER(gaussian_inplace, GaussianInplace, FLOATS, complex64, complex128)
REGISTER(gaussian_inplace_grad, GaussianInplaceGrad, FLOATS, complex64, complex128)
REGISTER(truncated_gaussian_random, TruncatedGaussian, bfloat16, float, double)
REGISTER(random, Random, FLOATS, int32_t, int64_t)
REGISTER(random_grad, RandomGrad, FLOATS)
REGISTER(uniform, Uniform, FLOATS)
REGISTER(bernoulli, Bernoulli, FLOATS)
REGISTER(randint, Randint, int32_t, int64_t)
REGISTER(randperm, Randperm, int32_t, int64_t)
REGISTER(dropout_grad, DropoutGrad, FLOATS)
// An output whose dtype is not the input's must say so.
REGISTER_AND(dropout, Dropout, FLOATS) { kernel->OutputAt(1).SetDataType(phi::DataType::UINT8); }
REGISTER_AND(multinomial, Multinomial, float16, float) {
  kernel->OutputAt(0).SetDataType(phi::DataType::INT64);
}
REGISTER_AND(top_p_sampling, TopPSampling, float16, float) {
  kernel->OutputAt(1).SetDataType(phi::DataType::INT64);
}
