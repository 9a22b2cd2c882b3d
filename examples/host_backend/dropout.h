// dropout and its gradient.
#pragma once

#include <string>

#include "kernels.h"

namespace host_npu {

// What a kept value, or its gradient, is multiplied by.
inline double KeptFactor(double p, bool is_test, const std::string& mode) {
  if (mode == "upscale_in_train") return is_test ? 1 : 1 / (1 - p);
  return is_test ? 1 - p : 1;
}

template <typename T, typename Context>
void Dropout(const Context& context, const DenseTensor& x,
             const paddle::optional<DenseTensor>& seed_tensor, const phi::Scalar& probability,
             bool is_test, const std::string& mode, int seed, bool fix_seed, DenseTensor* out,
             DenseTensor* mask) {
  const double p = probability.to<double>(), factor = KeptFactor(p, is_test, mode);
  Require(0 <= p && p <= 1, "p must lie in [0, 1]");
  // Either seed argument stands in for the global generator. Inference draws nothing.
  const int own_seed = seed_tensor ? *seed_tensor->data<int>() : seed;
  const Key key = seed_tensor || fix_seed || is_test ? OpKey(own_seed) : NextKey(context);
  const T* next = Read<T>(x);
  uint8_t* kept = mask ? context.template Alloc<uint8_t>(mask) : nullptr;
  Fill<T>(context, key, out, [&](Stream& s) {
    const bool keep = is_test || s.Unit() >= p;
    const double value = static_cast<double>(*next++);
    if (kept) *kept++ = keep;
    return keep ? value * factor : 0;
  });
}

template <typename T, typename Context>
void DropoutGrad(const Context& context, const DenseTensor& mask, const DenseTensor& out_grad,
                 const phi::Scalar& probability, bool is_test, const std::string& mode,
                 DenseTensor* x_grad) {
  const double factor = KeptFactor(probability.to<double>(), is_test, mode);
  const T* upstream = Read<T>(out_grad);
  T* gradient = context.template Alloc<T>(x_grad);
  for (int64_t i = 0; i < x_grad->numel(); ++i) {
    const bool keep = is_test || mask.data<uint8_t>()[i];
    gradient[i] = static_cast<T>(keep ? static_cast<double>(upstream[i]) * factor : 0);
  }
}

}  // namespace host_npu
