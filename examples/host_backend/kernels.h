// The random kernels. Paddle does not check a kernel's signature when it is registered:
// each must match its declaration in paddle/phi/kernels/ of the installed wheel.
#pragma once

#include <vector>

#include "formats.h"
#include "laws.h"
#include "paddle/phi/backends/custom/custom_context.h"
#include "paddle/phi/common/int_array.h"
#include "paddle/phi/common/scalar.h"
#include "paddle/phi/core/dense_tensor.h"
#include "paddle/phi/core/generator.h"

namespace host_npu {

using phi::DenseTensor;

// Paddle refuses to give the pointer of a tensor with no elements.
template <typename T>
const T* Read(const DenseTensor& x) {
  return x.numel() == 0 ? nullptr : x.data<T>();
}

inline Key OpKey(int64_t seed) { return {static_cast<uint64_t>(seed), 0, true}; }

// Paddle's generator holds the seed and the call count, so paddle.seed, get_rng_state and
// set_rng_state need no code here. An op seed, any but 0, leaves that generator alone.
inline Key NextKey(const phi::DeviceContext& context, int op_seed = 0) {
  if (op_seed != 0) return OpKey(op_seed);
  const auto [seed, call] = context.GetGenerator()->IncrementOffset(1);
  return {seed, call};
}

// Stores one draw in each number of `out`. Alloc keeps the memory of a tensor that has some,
// so an in-place kernel writes through to every view.
template <typename T, typename Draw>
void Fill(const phi::DeviceContext& context, Key key, DenseTensor* out, Draw draw) {
  using Part = typename Parts<T>::Type;
  Part* numbers = reinterpret_cast<Part*>(context.Alloc<T>(out));
  Stream stream(key);
  std::generate_n(numbers, out->numel() * Parts<T>::kCount,
                  [&] { return static_cast<Part>(draw(stream)); });
}

// The parts of a complex value share the variance.
template <typename T>
Normal NormalParts(double mean, double std) {
  return Normal(mean, std / std::sqrt(Parts<T>::kCount));
}

// A fill does not depend on the old values. Write zeros: 0 * upstream would let NaN through.
template <typename T>
void ZeroGradient(const phi::DeviceContext& context, DenseTensor* x_grad) {
  if (x_grad == nullptr) return;
  std::fill_n(context.Alloc<T>(x_grad), x_grad->numel(), static_cast<T>(0.0f));
}

template <typename T, typename Context>
void Gaussian(const Context& context, const phi::IntArray& shape, float mean, float std, int seed,
              phi::DataType, DenseTensor* out) {
  const Normal sampler = NormalParts<T>(mean, std);
  out->Resize(common::make_ddim(shape.GetData()));
  Fill<T>(context, NextKey(context, seed), out, sampler);
}

template <typename T, typename Context>
void GaussianInplace(const Context& context, const DenseTensor&, float mean, float std, int seed,
                     DenseTensor* out) {
  const Normal sampler = NormalParts<T>(mean, std);
  Fill<T>(context, NextKey(context, seed), out, sampler);
}

template <typename T, typename Context>
void GaussianInplaceGrad(const Context& context, const DenseTensor&, float, float, int,
                         DenseTensor* x_grad) {
  ZeroGradient<T>(context, x_grad);
}

template <typename T, typename Context>
void TruncatedGaussian(const Context& context, const std::vector<int>&, float mean, float std,
                       int seed, float a, float b, phi::DataType, DenseTensor* out) {
  const TruncatedNormal sampler(mean, std, a, b);
  const Interval<T> inside(a, b);
  Fill<T>(context, NextKey(context, seed), out, [&](Stream& s) { return inside.Keep(sampler(s)); });
}

template <typename T, typename Context>
void Random(const Context& context, const DenseTensor&, int64_t from, int64_t to,
            DenseTensor* out) {
  const Integers sampler(from, to);
  const long double largest = Format<T>::max();
  Require(from >= -largest - std::is_integral_v<T> && to - 1 <= largest,
          "[from, to) exceeds the range of the dtype");
  if constexpr (std::is_integral_v<T>) {
    Fill<T>(context, NextKey(context), out, sampler);
  } else {
    const Interval<T> inside(from, to - 1);
    Fill<T>(context, NextKey(context), out, [&](Stream& s) { return inside.Keep(sampler(s)); });
  }
}

template <typename T, typename Context>
void RandomGrad(const Context& context, const DenseTensor&, int64_t, int64_t, DenseTensor* x_grad) {
  ZeroGradient<T>(context, x_grad);
}

template <typename T, typename Context>
void Uniform(const Context& context, const phi::IntArray& shape, phi::DataType,
             const phi::Scalar& min, const phi::Scalar& max, int seed, DenseTensor* out) {
  const double low = min.to<double>(), high = max.to<double>();
  Require(low <= high && std::isfinite(high - low), "min and max must be finite and in order");
  const Interval<T> inside(low, std::nexttoward(static_cast<long double>(high), low));
  out->Resize(common::make_ddim(shape.GetData()));
  Fill<T>(context, NextKey(context, seed), out,
          [&](Stream& s) { return inside.Keep(low + (high - low) * s.Unit()); });
}

template <typename T, typename Context>
void Bernoulli(const Context& context, const DenseTensor& x, DenseTensor* out) {
  const T* next = Read<T>(x);
  Fill<T>(context, NextKey(context), out, [&](Stream& s) {
    const double p = static_cast<double>(*next++);
    Require(0 <= p && p <= 1, "a probability must lie in [0, 1]");
    return s.Unit() < p ? 1.0f : 0.0f;
  });
}

}  // namespace host_npu
