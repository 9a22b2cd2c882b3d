// Which kernel serves which op and dtypes. For any other, Paddle silently runs its CPU kernel.
#include "kernels.h"
#include "paddle/phi/core/kernel_registry.h"

using host_npu::bfloat16, host_npu::float16, host_npu::complex64, host_npu::complex128;

#define REGISTER(op, kernel, ...) \
  PD_REGISTER_PLUGIN_KERNEL(op, host_npu, ALL_LAYOUT, host_npu::kernel, __VA_ARGS__) {}
#define FLOATS float16, bfloat16, float, double

REGISTER(gaussian, Gaussian, FLOATS, complex64, complex128)
REGISTER(gaussian_inplace, GaussianInplace, FLOATS, complex64, complex128)
REGISTER(gaussian_inplace_grad, GaussianInplaceGrad, FLOATS, complex64, complex128)
REGISTER(truncated_gaussian_random, TruncatedGaussian, bfloat16, float, double)
REGISTER(random, Random, FLOATS, int32_t, int64_t)
REGISTER(random_grad, RandomGrad, FLOATS)
REGISTER(uniform, Uniform, FLOATS)
REGISTER(bernoulli, Bernoulli, FLOATS)
