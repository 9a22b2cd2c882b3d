// Broken kernels of ops that are not random. Each is registered only when its fault is chosen.
#pragma once

#include "fault.h"

namespace zoo {

template <typename T, typename Context>
void FaultyConcat(const Context& context, const std::vector<const DenseTensor*>& x,
                  const phi::Scalar&, DenseTensor* out) {
  Require(active != concat_raises, "the zoo's concat is broken");
  if (active == concat_segfaults) Segfault();
  T* values = context.template Alloc<T>(out);
  for (int64_t i = 0; i < out->numel(); ++i) values[i] = x[0]->data<T>()[i % x[0]->numel()];
}

template <typename T, typename Context>
void FaultyMultiply(const Context&, const DenseTensor&, const DenseTensor&, DenseTensor*) {
  Require(false, "the zoo's multiply is broken");
}

template <typename T, typename Context>
void FaultyFull(const Context& context, const phi::IntArray& shape, const phi::Scalar& value,
                phi::DataType, DenseTensor* out) {
  out->Resize(common::make_ddim(shape.GetData()));
  std::fill_n(context.template Alloc<T>(out), out->numel(), static_cast<T>(value.to<double>() + 1));
}

}  // namespace zoo
