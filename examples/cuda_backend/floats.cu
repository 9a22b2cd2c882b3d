// gaussian, uniform and exponential, with the streams of Paddle's GPU kernels.
#include <thrust/random.h>

#include "draw.h"

namespace plugin {

// The op-seed stream: element i is `sampler` applied to output i of minstd. The index has 32 bits.
template <typename T, typename Sampler>
void DrawSeeded(const GPUContext& context, DenseTensor* out, int seed, Sampler sampler) {
  Tabulate<T>(context, out, [=] __device__(uint32_t i) {
    thrust::minstd_rand engine(seed);
    engine.discard(i);
    return Sampler(sampler)(engine);
  });
}

// The op-seed stream rounds its parameters to the tensor's type first.
template <typename T>
Wide<T> Rounded(float parameter) {
  return static_cast<Wide<T>>(static_cast<T>(parameter));
}

template <typename T>
void FillNormal(const GPUContext& context, float mean, float std, int seed, DenseTensor* out) {
  using W = Wide<T>;
  REQUIRE(std >= 0, "gaussian needs std >= 0, but got %f.", std);
  if (seed == 0) {
    Draw<T>(context, out, funcs::normal_distribution<W>(), funcs::normal_transform<W>(mean, std));
  } else {
    DrawSeeded<T>(context, out, seed,
                  thrust::normal_distribution<W>(Rounded<T>(mean), Rounded<T>(std)));
  }
}

template <typename T>
void FillUniform(const GPUContext& context, float min, float max, int seed, DenseTensor* out) {
  using W = Wide<T>;
  REQUIRE(min <= max, "uniform needs min <= max, but got %f and %f.", min, max);
  if (seed == 0) {
    Draw<T>(context, out, funcs::uniform_distribution<W>(),
            funcs::uniform_real_transform<W>(min, max));
  } else {
    // In W, where Paddle's source has T: a 31-bit word overflows float16.
    DrawSeeded<T>(context, out, seed,
                  thrust::uniform_real_distribution<W>(Rounded<T>(min), Rounded<T>(max)));
  }
}

template <typename T, typename Context>
void Gaussian(const Context& context, const phi::IntArray& shape, float mean, float std, int seed,
              DataType, DenseTensor* out) {
  out->Resize(common::make_ddim(shape.GetData()));
  FillNormal<T>(context, mean, std, seed, out);
}

template <typename T, typename Context>
void GaussianInplace(const Context& context, const DenseTensor&, float mean, float std, int seed,
                     DenseTensor* out) {
  FillNormal<T>(context, mean, std, seed, out);
}

template <typename T, typename Context>
void Uniform(const Context& context, const phi::IntArray& shape, DataType, const phi::Scalar& min,
             const phi::Scalar& max, int seed, DenseTensor* out) {
  out->Resize(common::make_ddim(shape.GetData()));
  FillUniform<T>(context, min.to<float>(), max.to<float>(), seed, out);
}

template <typename T, typename Context>
void UniformInplace(const Context& context, const DenseTensor&, float min, float max, int seed,
                    int diag_num, int /*diag_step*/, float /*diag_val*/, DenseTensor* out) {
  REQUIRE(diag_num == 0, "cuda_plugin's uniform_ sets no diagonal, but diag_num is %d.", diag_num);
  FillUniform<T>(context, min, max, seed, out);
}

template <typename T, typename Context>
void Exponential(const Context& context, const DenseTensor&, float rate, DenseTensor* out) {
  REQUIRE(rate > 0, "exponential_ needs a rate above 0, but got %f.", rate);
  Draw<T>(context, out, funcs::uniform_distribution<Wide<T>>(),
          funcs::exponential_transform<Wide<T>>(rate));
}

}  // namespace plugin

REGISTER(gaussian, Gaussian, FLOATS)
REGISTER(gaussian_inplace, GaussianInplace, FLOATS)
REGISTER(uniform, Uniform, FLOATS)
REGISTER(uniform_inplace, UniformInplace, FLOATS)
REGISTER(exponential, Exponential, FLOATS)
